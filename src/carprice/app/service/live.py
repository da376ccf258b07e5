"""Replace the model being served when its file changes."""

import asyncio
from pathlib import Path

from carprice.app.service.edition import Edition, log
from carprice.model.comparables import FILE_NAME

POLL_SECONDS = 0.25


class LiveModel:
    def __init__(self, path: Path) -> None:
        self.path, self.is_current = path, True
        self._stamps = self._read_stamps()
        self.edition = Edition(path)

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await asyncio.to_thread(self._refresh)

    def _refresh(self) -> None:
        # Stamped before reading, so a file caught half written is read again when it is whole.
        before, self._stamps = self._stamps, self._read_stamps()
        if self._stamps == before:
            return
        try:
            self.edition, self.is_current = Edition(self.path), True
        except Exception as error:  # whatever is wrong with the new file, the old model works
            self.is_current = False
            if self.path.exists():
                log.warning("Keeping the previous model: %s", error)

    def _read_stamps(self) -> list[tuple[int, ...]]:
        return [_stamp(self.path), _stamp(self.path.with_name(FILE_NAME))]


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
