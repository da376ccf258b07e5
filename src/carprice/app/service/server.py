"""Listen on a port and run the app."""

import socket
import sys
from contextlib import suppress
from pathlib import Path

import uvicorn

from carprice.app.service.connections import ImpatientProtocol
from carprice.app.service.routes import create_app
from carprice.app.terminal import say
from carprice.base.errors import InputError

SHUTDOWN_SECONDS = 5


def serve(model_path: Path, host: str, port: int, share_comparables: bool) -> None:
    """Runs until it is interrupted. Port 0 takes any free one."""
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        app = create_app(model_path, address, share_comparables)
        config = uvicorn.Config(
            app,
            http=ImpatientProtocol,
            ws="none",
            log_level="warning",
            access_log=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        say(f"Serving {model_path} at {app.state.access.address(port)} (Ctrl+C stops it)")
        if not share_comparables:
            say("The token in that address unlocks training rows. Prices need none.")
        sys.stdout.flush()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise InputError(
            f"cannot listen on {host}, port {port}: {cause}; choose another --port or --host"
        ) from None
    # asyncio skips this for sockets made elsewhere, and each reply would then wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
