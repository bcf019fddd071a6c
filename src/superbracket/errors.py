"""What can go wrong, in words meant for the user."""


class SuperbracketError(Exception):
    """A problem with the input or the machine. The message names the file and the cause."""


class OptionError(SuperbracketError, ValueError):
    """A setting is out of range, or does not go with another."""


class Cancelled(SuperbracketError):
    """Raise this from a progress callback to stop the work."""
