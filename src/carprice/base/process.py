"""Settings for a process that does one job of carprice's and ends."""

import atexit
import gc
import os
import sys

from threadpoolctl import threadpool_limits


def tune_process() -> None:
    """Make this process quick and repeatable. Never call it in a program that is not ours."""
    # The matrices are small, so threads only slow BLAS down and make its last bits vary.
    threadpool_limits(1, "blas")
    for library in ("OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM"):  # for those not yet loaded
        os.environ[f"{library}_THREADS"] = "1"
    gc.set_threshold(100_000)  # few reference cycles are made
    atexit.register(gc.freeze)  # and none is worth collecting at the end
    # Once glibc has freed a block this large, it reuses the memory of smaller arrays. Otherwise
    # each one is mapped afresh, and the page faults take a tenth of the time on a million rows.
    bytes(30 << 20)
    # LightGBM loads scikit-learn if it can, which costs a second.
    sys.modules.setdefault("sklearn", None)  # type: ignore[arg-type]
