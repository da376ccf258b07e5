"""Who counts as the person at this machine, and so may see training records."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request

PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via", "cf-connecting-ip")


def is_loopback(host: str) -> bool:
    """Whether a name or address stands for this machine alone."""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def is_local(request: Request) -> bool:
    """A proxy connects from loopback too, and so does a web page whose name was rebound to it."""
    if any(name.startswith(PROXY_HEADERS) for name in request.headers):
        return False
    try:
        addressed = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        return False
    return bool(request.client and is_loopback(request.client.host) and is_loopback(addressed))
