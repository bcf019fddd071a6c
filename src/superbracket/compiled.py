"""The one way in which loops are compiled.

Kernels are serial and release the GIL; `tiles` spreads them over threads. Numba's own `parallel=True`
aborts the process when two threads call it under the fallback threading layer.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy"}
QUICK_LOADING = numba.__version__.startswith("0.68.")  # it needs Numba's private parts, which are known for these

if QUICK_LOADING:
    from numba.core.registry import cpu_target
    from numba.core.runtime.nrt import rtsys

    rtsys.initialize(cpu_target.target_context)  # now, while the command's other threads have photos to decode


def kernel(function: Function) -> Function:
    """Compile a loop over finite numbers, and keep the machine code on disk."""
    return _cached(function, nogil=True)


def brief(function: Function) -> Function:
    """A kernel that keeps the GIL, as it is done sooner than a thread among many would get that back."""
    return _cached(function, nogil=False)


def inline(function: Function) -> Function:
    """Compile a helper of kernels into its callers, so that their loops still vectorise."""
    return cast(Function, numba.njit(forceinline=True, **OPTIONS)(function))


def _cached(function: Function, *, nogil: bool) -> Function:
    function.__qualname__ += "_" + _fingerprint(function.__module__)  # Numba names the cache's files by it
    try:
        dispatcher = numba.njit(cache=True, nogil=nogil, **OPTIONS)(function)
    except RuntimeError:  # no folder can be written to, so every run compiles
        return cast(Function, numba.njit(nogil=nogil, **OPTIONS)(function))
    if QUICK_LOADING:
        _load_without_compiler(dispatcher)
    return cast(Function, dispatcher)


@cache
def _fingerprint(name: str) -> str:
    """Of a module's source, the constants that it imports, and likewise its package's modules that it imports from.

    Numba watches a kernel's own file alone, and pip leaves its cache behind. After an upgrade, a kernel would go on
    running with the old helpers and constants of other files.
    """
    module = sys.modules[name]
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes())
    for value in vars(module).values():
        home = getattr(value, "__module__", None) or name
        if home != name and home.partition(".")[0] == name.partition(".")[0]:
            digest.update(_fingerprint(home).encode())
        if isinstance(value, Number | tuple | np.ndarray):
            digest.update(pickle.dumps(value))
    return digest.hexdigest()[:8]


def _load_without_compiler(dispatcher: Any) -> None:
    """Before it loads machine code, Numba imports all that its compiler knows, which takes longer than the loading.

    The code needs only the runtime, and the compiler imports its parts by itself.
    """
    store = dispatcher._cache

    def load(signature: Any, context: Any) -> Any:
        with store._guard_against_spurious_io_errors():
            return store._load_overload(signature, context)

    store.load_overload = load
