"""The one way in which loops are compiled.

Kernels are serial and release the GIL; `tiles` spreads them over threads. Numba's own `parallel=True`
aborts the process when two threads call it under the fallback threading layer.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

rtsys.initialize(cpu_target.target_context)  # now, while the command's other threads have photos to decode


class _Loader:
    """Numba's context, as its cache sees it.

    Before it loads machine code, the cache has the context import all that the compiler knows, which takes longer
    than loading every kernel. The code needs only the runtime, and the compiler refreshes its context by itself.
    """

    def __init__(self, context: Any) -> None:
        self._context = context

    def refresh(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


class _QuickCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return super().load_overload(sig, _Loader(target_context))  # type: ignore[no-untyped-call]


def kernel(function: Function) -> Function:
    """Compile a loop over finite numbers, and keep the machine code on disk."""
    return _cached(function, nogil=True)


def brief(function: Function) -> Function:
    """A kernel that keeps the GIL, as it is done sooner than a thread among many would get that back."""
    return _cached(function, nogil=False)


def _cached(function: Function, *, nogil: bool) -> Function:
    dispatcher: Any = numba.njit(nogil=nogil, fastmath=True, error_model="numpy")(function)
    # As `cache=True` does. A test sees that a second run neither compiles nor imports the compiler's parts.
    dispatcher._cache = _QuickCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile a helper of kernels into its callers, so that their loops still vectorise."""
    return cast(Function, numba.njit(forceinline=True, fastmath=True, error_model="numpy")(function))
