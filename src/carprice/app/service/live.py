"""Replace the model being served when its file changes."""

import asyncio
from pathlib import Path

from carprice.app.service.served import ServedModel, log
from carprice.cells.text import printable

POLL_SECONDS = 0.25


class LiveModel:
    """`served` is the last model that loaded, and `is_current` says that it is the one on disk."""

    def __init__(self, path: Path) -> None:
        self.path, self.is_current = path, True
        self._stamps = self._read_stamps()
        self.served = ServedModel(path)

    async def watch(self) -> None:
        """Runs until it is cancelled."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await asyncio.to_thread(self._refresh)

    def _refresh(self) -> None:
        # Stamped before reading, so a file caught half written is read again when it is whole.
        before, self._stamps = self._stamps, self._read_stamps()
        if self._stamps == before:
            return
        try:
            self.served, self.is_current = ServedModel(self.path), True
        except Exception as error:  # whatever is wrong with the new file, the old model works
            self.is_current = False
            if self.path.exists():
                log.warning("Keeping the previous model: %s", printable(str(error)))

    def _read_stamps(self) -> list[tuple[int, ...]]:
        try:
            found = [path.stat() for path in (self.path, *self.path.parent.glob("comparables.*"))]
        except OSError:
            return []
        return sorted((s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in found)
