"""uvicorn waits for ever on a client that is slow to send or to read. This protocol does not."""

from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

PATIENCE_SECONDS = 10.0
MIN_BYTES_A_SECOND = 20_000
MAX_HEAD_BYTES = 2**18
MAX_CONNECTIONS = 500  # half of the usual limit of open files


class ImpatientProtocol(HttpToolsProtocol):
    """While it is the client's turn, it has PATIENCE_SECONDS, and more for the bytes it moves."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._await_request()
        self._unsent = 0
        self._timer = self.loop.call_later(PATIENCE_SECONDS / 4, self._check)
        if len(self.connections) > MAX_CONNECTIONS:  # make room, or no one new would be served
            waiting = [c for c in self.connections if isinstance(c, ImpatientProtocol)]
            min(waiting, key=lambda connection: connection.deadline)._drop()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self.deadline = min(self.deadline + len(data) / MIN_BYTES_A_SECOND, self._renewed())
        self._head_bytes += len(data) if self._is_in_head else 0
        super().data_received(data)
        if self._is_in_head and self._head_bytes > MAX_HEAD_BYTES:
            self._drop()

    def on_headers_complete(self) -> None:
        self._is_in_head = False
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._is_our_turn = True
        super().on_message_complete()

    def on_response_complete(self) -> None:
        if not self.pipeline:
            self._await_request()
        super().on_response_complete()

    def _await_request(self) -> None:
        self.deadline, self._head_bytes = self._renewed(), 0
        self._is_in_head, self._is_our_turn = True, False

    def _renewed(self) -> float:
        return self.loop.time() + PATIENCE_SECONDS

    def _check(self) -> None:
        unsent, before = self.transport.get_write_buffer_size(), self._unsent
        is_stuck = unsent > 0 and unsent == before
        if (self._is_our_turn or unsent or self.flow.read_paused) and not is_stuck:
            self.deadline = self._renewed()
        if self.loop.time() > self.deadline:
            self._drop()
        else:
            self._unsent = unsent
            self._timer = self.loop.call_later(PATIENCE_SECONDS / 4, self._check)

    def _drop(self) -> None:
        self.connections.discard(self)
        self.transport.abort()
