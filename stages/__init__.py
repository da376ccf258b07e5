"""The pipeline's stages. Each reads its params and inputs, calls the library and writes files."""

import sys
from pathlib import Path

# DVC runs --temp and queued experiments in a copy of the project. That copy's library must win
# over an editable install, which points at the workspace.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

from carprice.base.process import keep_blas_to_one_thread

keep_blas_to_one_thread()  # only this file runs before a stage imports NumPy
