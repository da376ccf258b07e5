"""The HTTP service and its page."""

from carprice.app.service.routes import create_app
from carprice.app.service.server import serve

__all__ = ["create_app", "serve"]
