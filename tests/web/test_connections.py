"""Idle and slow clients, against a server of our own on loopback with its patience cut short."""

import socket
import time
from contextlib import ExitStack, suppress
from threading import Thread

import httpx
import pytest
import uvicorn

from carprice.app.service import connections, create_app

HEAD = b"POST /predict HTTP/1.1\r\nhost: a\r\ncontent-length: 2\r\n\r\n"


@pytest.fixture
def address(model_path, monkeypatch):
    monkeypatch.setattr(connections, "PATIENCE_SECONDS", 0.4)
    protocol = connections.ImpatientProtocol
    server = uvicorn.Server(uvicorn.Config(create_app(model_path), http=protocol, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := Thread(target=server.run, args=([listener],))).start()
        yield listener.getsockname()
        server.should_exit = True
        thread.join()


def is_dropped(client, trickle=b""):
    client.settimeout(0.05)
    for _ in range(400):
        try:
            with suppress(TimeoutError):
                client.sendall(trickle)
                if not client.recv(2**16):
                    return True
        except ConnectionError:
            return True
    return False


@pytest.mark.parametrize(
    ("first", "trickle"),
    [
        (b"", b""),
        (b"GET / HTTP/1.1\r\nx: ", b"a"),
        (b"GET / HTTP/1.1\r\nx: ", b"a" * 2**16),
        (HEAD.replace(b": 2", b": 9999"), b" "),
        (HEAD + b"{}GET / HTTP/1.1\r\nx: ", b"a"),
    ],
    ids=["idle", "slow head", "endless head", "slow body", "slow second request"],
)
def test_a_client_that_keeps_us_waiting_is_dropped(address, first, trickle):
    with socket.create_connection(address) as client:
        client.sendall(first)
        assert is_dropped(client, trickle)


def test_a_busy_connection_lives_on(address):
    with socket.create_connection(address) as client:
        for _ in range(40):
            client.sendall(HEAD + b"{}")
            reply = b""
            while not reply.endswith(b"}"):
                reply += client.recv(2**16) or pytest.fail("dropped")
            time.sleep(0.02)
    assert reply.startswith(b"HTTP/1.1 200")


def test_idle_clients_make_room_for_new_ones(address, monkeypatch):
    monkeypatch.setattr(connections, "PATIENCE_SECONDS", 600)
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 3)
    with ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(address)) for _ in range(6)]
        assert httpx.get("http://{}:{}/health".format(*address), trust_env=False).status_code == 200
        assert is_dropped(idle[0])
