"""How kernels are compiled, and the array types that they share."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Int32s = NDArray[np.int32]
Words = NDArray[np.uint64]
Bools = NDArray[np.bool_]
Sizes = NDArray[np.uint16]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile serially and without fastmath.

    numba's parallel mode can abort the process when request threads share it, and dividends are
    alternating sums whose order must not change.
    """
    return cast(
        _Function, numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    )


def brief(function: _Function) -> _Function:
    """Compile a kernel that keeps the GIL: it ends sooner than another thread could take over."""
    return cast(_Function, numba.njit(cache=True, error_model="numpy", no_cfunc_wrapper=True)(function))


def inner(function: _Function) -> _Function:
    """Compile a step that allocates nothing into its callers. It need not count references to arrays."""
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(error_model="numpy", **options)(function))


def _popcount(_context: Any, word: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(word), emit


popcount: Callable[[Any], int] = intrinsic(_popcount)


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """Says why the first call after an installation takes so long."""

    told = False

    def on_start(self, compilation: Any) -> None:
        if not self.told and compilation.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.told = True
            logging.getLogger("harsanyi").warning(
                "compiling kernels that have not run here before; this can take half a minute"
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
