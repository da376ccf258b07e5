"""The service's addresses, and which thread answers each."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, StreamingResponse

from carprice.app.quote.render import render_quote
from carprice.app.service.access import Access
from carprice.app.service.bodies import Refusal, decode, read_body
from carprice.app.service.live import LiveModel
from carprice.app.service.openapi import Health, describe_api
from carprice.app.service.page_view import STATIC, answer_for, render_page
from carprice.app.service.uploads import price_upload, save_upload

SMALL_BODY_BYTES = 2048
BULK_THREADS = 2
CHUNK_BYTES = 2**16
PRIVATE = {"x-content-type-options": "nosniff", "cache-control": "no-store"}
PAGE_HEADERS = PRIVATE | {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "referrer-policy": "no-referrer",
}


def create_app(
    model_path: Path, host: str = "127.0.0.1", share_comparables: bool = False
) -> FastAPI:
    """`app.state.access` has the `token` that unlocks records, and the `address` on `host`."""
    live, access = LiveModel(Path(model_path)), Access(host, share_comparables)
    # Large bodies queue for threads of their own, so they never hold up small ones.
    bulk = ThreadPoolExecutor(BULK_THREADS)

    @asynccontextmanager
    async def watching(_: FastAPI) -> AsyncIterator[None]:
        watcher = asyncio.create_task(live.watch())
        yield
        watcher.cancel()

    async def in_thread(body: bytes, answer: Callable[[Any], object]) -> Response:
        pool = bulk if len(body) > SMALL_BODY_BYTES else None
        return await asyncio.get_running_loop().run_in_executor(pool, _respond, body, answer)

    async def predict(request: Request) -> Response:
        body = await read_body(request)
        if len(body) <= SMALL_BODY_BYTES and body.startswith(b"{"):
            return _respond(body, live.served.predict)  # quicker than a hop to a thread
        return await in_thread(body, live.served.predict)

    app = FastAPI(openapi_url=None, lifespan=watching, exception_handlers={Refusal: _refuse})
    app.state.access = access
    app.add_route("/predict", predict, ["POST"])  # a plain route skips dependency resolution

    @app.post("/explain")
    async def explain(request: Request) -> Response:
        body, with_records = await read_body(request), access.allows(request)
        return await in_thread(body, lambda car: live.served.explain(car, with_records))

    @app.post("/curve")
    async def curve(request: Request) -> Response:
        return await in_thread(await read_body(request), live.served.curve)

    @app.post("/suggest")
    async def suggest(request: Request, field: str) -> Response:
        body, with_records = await read_body(request), access.allows(request)
        return await in_thread(body, lambda car: live.served.suggest(field, car, with_records))

    @app.post("/price-file")
    async def price_file(request: Request, name: str = "table.csv") -> Response:
        with TemporaryDirectory() as folder:
            table = await save_upload(request, Path(folder), name)
            work = asyncio.get_running_loop().run_in_executor
            output, headers = await work(bulk, price_upload, live.served.model, table)
            file = output.open("rb")  # it outlives its name, until the reply is done with it
        return StreamingResponse(_chunks(file), headers=PRIVATE | headers)

    @app.get("/health")
    async def health() -> Response:
        return _json(Health("ok", live.served.model.sha256, live.is_current))

    @app.get("/openapi.json")
    def openapi() -> Response:
        return _json(describe_api(live.served.model))

    @app.get("/")
    def page(request: Request) -> Response:
        html = render_page(live.served, request.query_params.multi_items(), access.allows(request))
        response = HTMLResponse(html, headers=PAGE_HEADERS)
        access.remember(request, response)
        return response

    @app.get("/quote")
    def quote(request: Request) -> Response:
        served = live.served
        car = served.form.car(request.query_params.multi_items())
        answer, errors = answer_for(served, car, access.allows(request))
        if answer is None:
            raise Refusal(422, next(iter(errors.values()), "give at least one field"))
        saved_as = {"content-disposition": 'attachment; filename="quote.html"'}
        return HTMLResponse(render_quote(answer), headers=PRIVATE | saved_as)

    @app.get("/static/{name}")
    def static(name: str) -> Response:
        if name not in STATIC:
            raise Refusal(404, "there is no such file")
        path, kind = STATIC[name]
        return Response(path.read_bytes(), media_type=kind, headers=PRIVATE)

    return app


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        yield from iter(lambda: file.read(CHUNK_BYTES), b"")


def _respond(body: bytes, answer: Callable[[Any], object]) -> Response:
    return _json(answer(decode(body)))


async def _refuse(_: Request, refusal: Any) -> Response:
    return _json(refusal.problem, refusal.status)


def _json(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")
