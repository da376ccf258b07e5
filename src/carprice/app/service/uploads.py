"""A spreadsheet that is dropped on the page, priced as `carprice predict FILE` prices it."""

import re
from pathlib import Path, PurePath
from urllib.parse import quote

from fastapi import Request

from carprice.app.service.bodies import Refusal, read_chunks
from carprice.base.errors import InputError
from carprice.model import PriceModel

MAX_UPLOAD_BYTES = 2**28
UPLOAD_TYPE = "application/octet-stream"
WORKBOOK_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
TYPES = {".csv": "text/csv", ".xlsx": WORKBOOK_TYPE, ".parquet": "application/vnd.apache.parquet"}
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
NOTE_CHARACTERS = 1000


async def save_upload(request: Request, folder: Path, name: str) -> Path:
    """The body, in a file with a harmless form of its name."""
    # Any site can make a browser post a form here, but not a body of this type.
    if request.headers.get("content-type") != UPLOAD_TYPE:
        raise Refusal(415, f"send the file's bytes as the body, with Content-Type: {UPLOAD_TYPE}")
    path = folder / (re.sub(r"[^\w. ()-]+", "_", PurePath(name).name)[-60:].strip(". ") or "table")
    with path.open("wb") as file:
        async for chunk in read_chunks(request, MAX_UPLOAD_BYTES):
            file.write(chunk)
    return path


def price_upload(model: PriceModel, table: Path) -> tuple[Path, dict[str, str]]:
    """The priced file, in the upload's own kind of format, and the headers that describe it."""
    from carprice.app.pricing.batches import priced_batches  # loads Arrow
    from carprice.files.writers import WRITERS

    ending = table.suffix.lower()
    ending = ".xlsx" if ending in WORKBOOKS else ending if ending in TYPES else ".csv"
    output, notes = table.with_name(f"{table.stem}-priced{ending}"), list[str]()
    try:
        with output.open("wb") as file:
            WRITERS[ending](priced_batches(model, table, notes.append), file)
    except InputError as error:
        raise Refusal(422, str(error).replace(str(table), table.name)) from None
    told = quote(" ".join(notes)[:NOTE_CHARACTERS], errors="replace")
    return output, {"content-type": TYPES[ending], "x-name": quote(output.name), "x-notes": told}
