"""The service's addresses, and which thread answers each."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from carprice.app.service.bodies import Refusal, decode, read_body
from carprice.app.service.live import LiveModel
from carprice.app.service.openapi import Health, describe_api
from carprice.app.service.privacy import is_local, is_loopback

PAGE = Path(__file__).with_name("page")
SMALL_BODY_BYTES = 2048
BULK_THREADS = 2
PAGE_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


def create_app(
    model_path: Path, host: str = "127.0.0.1", share_comparables: bool = False
) -> FastAPI:
    """`host` is the address that the app will be bound to, which decides who may see records."""
    live = LiveModel(Path(model_path))
    # Large bodies queue for threads of their own, so they never hold up small ones.
    bulk = ThreadPoolExecutor(BULK_THREADS)
    templates = Environment(
        loader=FileSystemLoader(PAGE), autoescape=True, undefined=StrictUndefined
    )

    @asynccontextmanager
    async def watching(_: FastAPI) -> AsyncIterator[None]:
        watcher = asyncio.create_task(live.watch())
        yield
        watcher.cancel()

    def may_see_records(request: Request) -> bool:
        return share_comparables or (is_loopback(host) and is_local(request))

    async def in_thread(body: bytes, answer: Callable[[Any], object]) -> Response:
        pool = bulk if len(body) > SMALL_BODY_BYTES else None
        return await asyncio.get_running_loop().run_in_executor(pool, _respond, body, answer)

    async def predict(request: Request) -> Response:
        body = await read_body(request)
        if len(body) <= SMALL_BODY_BYTES and body.startswith(b"{"):
            return _respond(body, live.served.predict)  # quicker than a hop to a thread
        return await in_thread(body, live.served.predict)

    app = FastAPI(openapi_url=None, lifespan=watching, exception_handlers={Refusal: _refuse})
    app.add_route("/predict", predict, ["POST"])  # a plain route skips dependency resolution
    app.mount("/static", StaticFiles(directory=PAGE / "static"))

    @app.post("/explain")
    async def explain(request: Request) -> Response:
        body, with_records = await read_body(request), may_see_records(request)
        return await in_thread(body, lambda car: live.served.explain(car, with_records))

    @app.post("/suggest")
    async def suggest(request: Request, field: str) -> Response:
        body, with_records = await read_body(request), may_see_records(request)
        return await in_thread(body, lambda car: live.served.suggest(field, car, with_records))

    @app.get("/health")
    async def health() -> Response:
        return _json(Health("ok", live.served.model.sha256, live.is_current))

    @app.get("/openapi.json")
    def openapi() -> Response:
        return _json(describe_api(live.served.model))

    @app.get("/")
    def page(request: Request) -> Response:
        served = live.served
        form = served.form(may_see_records(request))
        html = templates.get_template("index.html").render(model=served.model, form=form)
        return Response(html, media_type="text/html", headers=PAGE_HEADERS)

    return app


def _respond(body: bytes, answer: Callable[[Any], object]) -> Response:
    return _json(answer(decode(body)))


async def _refuse(_: Request, refusal: Any) -> Response:
    return _json(refusal.problem, refusal.status)


def _json(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")
