import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data() -> Path:
    """The folder of public price tables, which may not be redistributed with the project."""
    folder = os.environ.get("CARPRICE_REAL_DATA")
    if not folder:
        pytest.skip("set CARPRICE_REAL_DATA to a folder of the tables in benchmarks/README.md")
    return Path(folder).resolve()
