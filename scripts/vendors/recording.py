"""Has an SDK make the same call as Connectory, to a recorder, and compares the two requests."""

import logging
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from calls import Call, Request

Make = Callable[[Call], object]


class Recorder(BaseHTTPRequestHandler):
    """Refuses each request, which ends an SDK's call at its first."""

    def record(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        SENT.append(
            Request.of(
                self.command, self.path, self.headers.get("Content-Type", ""), body
            )
        )
        self.send_error(418)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = record

    def log_message(self, *_: Any) -> None:
        pass


SENT: list[Request] = []
SERVER = HTTPServer(("127.0.0.1", 0), Recorder)
ADDRESS = f"127.0.0.1:{SERVER.server_port}"
URL = f"http://{ADDRESS}"


def start() -> None:
    """From now on, an SDK that would dial anything but the recorder ends the program."""
    logging.disable()
    resolve = socket.getaddrinfo

    def only_the_recorder(host: Any, port: Any, *rest: Any, **named: Any) -> Any:
        if f"{host}:{port}" != ADDRESS:
            raise SystemExit(
                f"An SDK ignored the recorder's address, and asked for {host}."
            )
        return resolve(host, port, *rest, **named)

    socket.getaddrinfo = only_the_recorder
    threading.Thread(target=SERVER.serve_forever, daemon=True).start()


def differences(ours: Any, theirs: Any, at: str) -> Iterator[str]:
    """Whatever we send, the SDK sends. It may add defaults of its own."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name, value in ours.items():
            yield from differences(value, theirs.get(name), f"{at}.{name}")
    elif (
        isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs)
    ):
        for one, other in zip(ours, theirs, strict=True):
            yield from differences(one, other, at)
    elif str(ours).lower() != str(theirs).lower():
        yield f"{at} is {ours!r}, and the SDK's {theirs!r}"


def by_sdk(makers: Mapping[str, Make]) -> Callable[[Call], Iterator[str]]:
    def faults(call: Call) -> Iterator[str]:
        SENT.clear()
        try:
            result: Any = makers[call.action](call)
            # A list may be fetched only when it is read.
            next(iter(result))
        except Exception as refusal:  # noqa: BLE001
            if not SENT:
                yield f"the SDK sent nothing: {refusal!r}"
                return
        theirs = SENT[0]
        theirs.path = theirs.path.removesuffix(".json").rstrip("/")
        for part in ("method", "path", "query", "body"):
            if getattr(call, part):
                yield from differences(getattr(call, part), getattr(theirs, part), part)

    return faults
