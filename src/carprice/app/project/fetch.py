"""`carprice fetch`: the public car table, which may be downloaded but not redistributed."""

from hashlib import sha256
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from carprice.app.project.recipes import CAR_TARGET
from carprice.app.project.template import check_project
from carprice.app.project.use import use
from carprice.base.errors import InputError
from carprice.base.progress import progress

URL = (
    "https://raw.githubusercontent.com/alexeygrigorev/mlbookcamp-code/"
    "db3a803512b2c2ee51e818f2a9a12223ff2bf356/chapter-02-car-price/data.csv"
)
SHA256 = "26e39d3e902246d01a93ae390f51129a288079aefad2cb3292751a262ffd62d8"
FILE_NAME = "cars_msrp.csv"
MAX_BYTES = 2**24
TIMEOUT_SECONDS = 30
REMEDY = "nothing changed. Get the file another way, then run `carprice use --data FILE`"


def fetch(project: Path, url: str) -> None:
    """Make the table at `url` the project's data, if its checksum is right."""
    check_project(project)
    earlier = project / "data" / FILE_NAME
    content = earlier.read_bytes() if earlier.is_file() else b""
    if not _is_the_table(content):
        content = _download(url)
    with TemporaryDirectory() as folder:
        table = Path(folder, FILE_NAME)
        table.write_bytes(content)
        use(project, None, [table], CAR_TARGET, {}, {})


def _is_the_table(content: bytes) -> bool:
    return sha256(content).hexdigest() == SHA256


def _download(url: str) -> bytes:
    progress(f"Downloading {url}")
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as reply:
            content: bytes = reply.read(MAX_BYTES)
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", error)
        raise InputError(f"cannot download {url} ({cause}); {REMEDY}") from None
    if not _is_the_table(content):
        raise InputError(f"{url} is not the car table: its SHA-256 is not {SHA256}; {REMEDY}")
    return content
