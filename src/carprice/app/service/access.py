"""Who may see training records: whoever has the token in the address that `serve` prints."""

from hmac import compare_digest
from secrets import token_urlsafe

from fastapi import Request, Response

TOKEN = "token"


class Access:
    """A client's address proves nothing, since behind a proxy every visitor has the proxy's."""

    def __init__(self, host: str, is_shared: bool) -> None:
        self.token, self._is_shared = token_urlsafe(24), is_shared
        self._host = f"[{host}]" if ":" in host else host
        # Browsers share cookies between ports, and two services must not overwrite each other's.
        self._cookie = f"carprice-{token_urlsafe(6)}"

    def address(self, port: int) -> str:
        """The page, with the token unless everyone may see records."""
        return f"http://{self._host}:{port}/" + f"?{TOKEN}={self.token}" * (not self._is_shared)

    def allows(self, request: Request) -> bool:
        """The token may come in the address, an Authorization header or the page's cookie."""
        in_header = request.headers.get("authorization", "").rpartition(" ")[2]
        offers = (
            *request.query_params.getlist(TOKEN),
            in_header,
            request.cookies.get(self._cookie),
        )
        return self._is_shared or any(map(self._is_token, offers))

    def remember(self, request: Request, response: Response) -> None:
        """Move the token into a cookie, so that the page's address can be sent on without it."""
        if any(map(self._is_token, request.query_params.getlist(TOKEN))):
            response.set_cookie(self._cookie, self.token, httponly=True, samesite="lax")

    def _is_token(self, offer: str | None) -> bool:
        return compare_digest((offer or "").encode(errors="replace"), self.token.encode())
