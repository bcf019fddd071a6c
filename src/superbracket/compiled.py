"""The one way in which loops are compiled.

Kernels are serial and release the GIL; `tiles` spreads them over threads. Numba's own `parallel=True`
aborts the process when two threads call it under the fallback threading layer.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a loop over finite numbers, and keep the machine code on disk."""
    return cast(Function, numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")(function))


def inline(function: Function) -> Function:
    """Compile a helper of kernels into its callers, so that their loops still vectorise."""
    return cast(Function, numba.njit(forceinline=True, fastmath=True, error_model="numpy")(function))
