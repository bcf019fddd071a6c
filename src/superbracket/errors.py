"""What can go wrong, in words meant for the user."""


class SuperbracketError(Exception):
    """A problem with the input or the machine. The message names the file and the cause."""


class OptionError(SuperbracketError, ValueError):
    """A setting is out of range, or does not go with another."""


class Cancelled(SuperbracketError):
    """Raise this from a progress callback to stop the work."""


def explain(error: BaseException) -> str:
    """Any failure as one line for the user."""
    if isinstance(error, SuperbracketError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Try a smaller --scale or --memory, or fewer photos"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"Something went wrong in superbracket itself ({type(error).__name__}: {error})"
