"""The pipeline's stages. Each reads its params and inputs, calls the library and writes files."""

import gc
import os
import sys
from pathlib import Path

# DVC runs --temp and queued experiments in a copy of the project. That copy's library must win
# over an editable install, which points at the workspace.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

# The matrices are small, so threads only slow BLAS down and make its last bits vary.
for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ[variable] = "1"

# A stage is short-lived and makes few reference cycles, so collect them seldom.
gc.set_threshold(100_000)
# Once glibc has freed a block this large, it reuses the memory of smaller arrays. Otherwise each
# one is mapped afresh, and the page faults take a tenth of the time on a million rows.
bytes(30 << 20)

# LightGBM loads scikit-learn if it can, which costs a second. No stage needs it.
sys.modules["sklearn"] = None  # type: ignore[assignment]
