"""Saved trees, run through LightGBM's C API, since its Python package takes a second to import."""

import ctypes
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from carprice.base.columns import Array
from carprice.base.errors import InputError

_ONE_THREAD = b"num_threads=1"  # callers bring their own, which a busy machine does not stall
_FLOAT32, _ROW_MAJOR, _PREDICTIONS, _CONTRIBUTIONS, _FIRST, _ALL = 0, 1, 0, 3, 0, -1


@contextmanager
def needing_openmp() -> Iterator[None]:
    """Around any loading of LightGBM, which fails on a system without that library."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"LightGBM cannot load OpenMP ({error}); install the package libgomp1 on Debian or "
            "Ubuntu, libgomp on Fedora or Alpine, or libomp with Homebrew"
        ) from None


@cache
def _library() -> ctypes.CDLL:
    spec = find_spec("lightgbm")
    if not (spec and spec.origin):
        raise InputError("the model has trees, and LightGBM is not installed; install lightgbm")
    package = Path(spec.origin).parent
    folders = package / "lib", package / "bin", package.parent  # where its own loader looks
    with needing_openmp():
        library = ctypes.CDLL(str(next(p for f in folders for p in f.glob("lib_lightgbm.*"))))
    library.LGBM_GetLastError.restype = ctypes.c_char_p
    return library


class NativeTrees:
    """From LightGBM's text format. Safe to share between threads."""

    def __init__(self, text: str) -> None:
        library, count, self._handle = _library(), ctypes.c_int(), ctypes.c_void_p()
        made = ctypes.byref(count), ctypes.byref(self._handle)
        _check(library.LGBM_BoosterLoadModelFromString(text.encode(), *made))
        weakref.finalize(self, library.LGBM_BoosterFree, self._handle).atexit = False
        self.count = count.value

    def predict(self, x: Array) -> Array:
        """(rows,), from C-ordered float32 inputs, (rows, inputs)."""
        return self._run(x, _PREDICTIONS, np.empty(len(x)))

    def contributions(self, x: Array) -> Array:
        """Each input's SHAP value and then the average prediction, (rows, inputs + 1)."""
        return self._run(x, _CONTRIBUTIONS, np.empty((len(x), x.shape[1] + 1)))

    def _run(self, x: Array, kind: int, out: Array) -> Array:
        matrix = ctypes.c_void_p(x.ctypes.data), _FLOAT32, *x.shape, _ROW_MAJOR
        result = ctypes.byref(ctypes.c_int64()), ctypes.c_void_p(out.ctypes.data)
        predict = _library().LGBM_BoosterPredictForMat
        _check(predict(self._handle, *matrix, kind, _FIRST, _ALL, _ONE_THREAD, *result))
        return out


def _check(status: int) -> None:
    if status:
        cause = _library().LGBM_GetLastError().decode(errors="replace").strip()
        raise InputError(f"LightGBM cannot run the model's trees ({cause}); train it again")
