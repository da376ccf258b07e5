"""Load a price service on 127.0.0.1 for a bounded time.

`python -m benchmarks.load [--model PATH]` serves a model, sends it a mix of good and bad requests,
and prints the statuses and the server's memory. It fails on any 5xx or dropped connection.
"""

import argparse
import asyncio
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import psutil  # type: ignore[import-untyped]

from carprice.model import PriceModel

HOST, CLIENTS, GRACE_SECONDS = "127.0.0.1", 32, 30
Post = tuple[str, bytes]


@contextmanager
def serving(model: Path) -> Iterator[tuple[int, int, str]]:
    """The port, process id and token of a server that lives as long as the block."""
    command = [sys.executable, "-m", "carprice", "serve", "--model", str(model), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = re.search(
                r"http://127\.0\.0\.1:(\d+)/\?token=(\S+)", server.stdout.readline()
            )
            if not address:
                raise RuntimeError(f"the server for {model} did not start")
            yield int(address[1]), server.pid, address[2]
        finally:
            server.terminate()


def send(port: int, posts: Iterable[Post], seconds: float, clients: int = CLIENTS) -> Counter[int]:
    """Each client keeps one connection and waits for each reply. Returns the count by status."""
    statuses: Counter[int] = Counter()
    queue, deadline = iter(posts), time.perf_counter() + seconds

    async def client() -> None:
        reader, writer = await asyncio.open_connection(HOST, port)
        for path, body in queue:
            head = f"POST {path} HTTP/1.1\r\nhost: {HOST}\r\ncontent-type: application/json\r\n"
            writer.write(f"{head}content-length: {len(body)}\r\n\r\n".encode() + body)
            reply = (await reader.readuntil(b"\r\n\r\n")).lower()
            await reader.readexactly(int(reply.partition(b"content-length:")[2].split()[0]))
            statuses[int(reply.split()[1])] += 1
            if time.perf_counter() > deadline:
                break
        writer.close()

    async def run_all() -> None:
        async with asyncio.timeout(seconds + GRACE_SECONDS):
            await asyncio.gather(*(client() for _ in range(clients)))

    asyncio.run(run_all())
    return statuses


def requests_per_second(
    port: int, bodies: Sequence[bytes], seconds: float = 5, clients: int = CLIENTS
) -> float:
    """For POST /predict. Every reply must be a 200, or a refusal would count as speed."""
    start = time.perf_counter()
    statuses = send(port, cycle([("/predict", body) for body in bodies]), seconds, clients)
    if set(statuses) != {200}:
        raise RuntimeError(f"expected only 200s, got {dict(statuses)}")
    return statuses[200] / (time.perf_counter() - start)


def mixed_posts(model: PriceModel) -> Iterator[Post]:
    """Values never repeat, so memory rises until the caches are full, and must then stop."""
    example, draw = {f.column: f.usual() for f in model.saved.spec.features}, random.Random(0)
    bad = [b"{", b"[" * 5000, b'{"a": NaN}', b'{"a": 1e999}', b'{"\\ud800": 1}', b"\xff", b"7"]
    while True:
        name = draw.choice(list(example))
        car = example | {name: draw.randrange(1000, 3000) + draw.random()}
        choices = {
            ("/predict", json.dumps(car).encode()): 65,
            ("/predict", json.dumps([car] * 30).encode()): 3,
            ("/explain", json.dumps(car).encode()): 2,
            ("/predict", json.dumps({f"{name}{draw.random()}": 1}).encode()): 10,
            ("/predict", draw.choice(bad)): 20,
        }
        yield draw.choices(list(choices), list(choices.values()))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=Path("models/model.json"))
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    posts = mixed_posts(PriceModel.load(options.model))
    with serving(options.model) as (port, pid, _), ThreadPoolExecutor(1) as pool:
        start, load = time.perf_counter(), pool.submit(send, port, posts, options.seconds)
        while not load.done():
            wait([load], options.seconds / 10)
            megabytes = psutil.Process(pid).memory_info().rss / 1e6
            print(f"{time.perf_counter() - start:5.1f} s {megabytes:7.1f} MB")
    statuses = load.result()
    print(", ".join(f"{count:,} × {status}" for status, count in sorted(statuses.items())))
    sys.exit(max(statuses) >= 500)


if __name__ == "__main__":
    main()
