"""Listen on a port and run the app."""

import socket
from contextlib import suppress
from pathlib import Path

import uvicorn

from carprice.app.service.privacy import is_loopback
from carprice.app.service.routes import create_app
from carprice.base.errors import InputError

SHUTDOWN_SECONDS = 5


def serve(model_path: Path, host: str, port: int, share_comparables: bool) -> None:
    """Runs until it is interrupted. Port 0 takes any free one."""
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        config = uvicorn.Config(
            create_app(model_path, address, share_comparables),
            http="httptools",
            ws="none",
            log_level="warning",
            access_log=False,
            proxy_headers=False,  # so that no header can rewrite the client's address
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        if not (share_comparables or is_loopback(address)):
            print("Comparables are withheld on this address; --share-comparables serves them.")
        shown = f"[{address}]" if ":" in address else address
        print(f"Serving {model_path} at http://{shown}:{port} (Ctrl+C stops it)", flush=True)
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
