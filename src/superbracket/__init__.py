"""Turn a few flawed hand-held photos of one scene into one that the camera could not have taken.

The public names load on first use, so importing the package is instant. No module shares a name with one of them:
importing a submodule binds its name here, and would hide the function.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .version import __version__ as __version__

if TYPE_CHECKING:
    from .calibrating import calibrate as calibrate
    from .correcting import correct as correct
    from .errors import Cancelled as Cancelled
    from .errors import OptionError as OptionError
    from .errors import SuperbracketError as SuperbracketError
    from .merging import merge as merge
    from .options import CorrectOptions as CorrectOptions
    from .options import MergeOptions as MergeOptions
    from .options import OutputOptions as OutputOptions
    from .rendering import render as render
    from .result import Result as Result
else:
    _HOMES = {
        "Cancelled": "errors",
        "CorrectOptions": "options",
        "MergeOptions": "options",
        "OptionError": "errors",
        "OutputOptions": "options",
        "Result": "result",
        "SuperbracketError": "errors",
        "calibrate": "calibrating",
        "correct": "correcting",
        "merge": "merging",
        "render": "rendering",
    }
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__():
        return sorted({*globals(), *__all__})
