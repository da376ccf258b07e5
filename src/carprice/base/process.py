"""Settings for a process that does one job of carprice's and ends."""

import atexit
import gc
import os
import sys


def keep_blas_to_one_thread() -> None:
    """The matrices are small, so threads only slow BLAS down and make its last bits vary.

    Call it before NumPy is imported, when BLAS would start threads that spin for a while.
    """
    for library in ("OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM"):
        os.environ[f"{library}_THREADS"] = "1"


def tune_process() -> None:
    """Make this process quick. Never call it in a program that is not ours."""
    gc.set_threshold(100_000)  # few reference cycles are made
    atexit.register(gc.freeze)  # and none is worth collecting at the end
    # Once glibc has freed a block this large, it reuses the memory of smaller arrays. Otherwise
    # each one is mapped afresh, and the page faults take a tenth of the time on a million rows.
    bytes(30 << 20)
    # LightGBM loads scikit-learn if it can, which costs a second.
    sys.modules.setdefault("sklearn", None)  # type: ignore[arg-type]
