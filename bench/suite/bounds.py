"""What the largest requests, and the worst crowds of clients, add to the server's memory."""

import http.client
import json
import resource
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import cycle, islice

from .api import ARGUMENTS, definition
from .load import post
from .process import BOTH_CORES
from .report import row
from .rig import Rig
from .server import Server, mcp_path, tool_call

LARGEST = (16 << 20) - 1000
#: Just under the most values and keys that arguments may have.
VALUES = 419_000
KEYS = 8


def _list(item: str, count: int) -> str:
    return f"[{','.join([item] * count)}]"


def _filled(value: str) -> str:
    """With text beside it, up to the largest request."""
    return f'[{value},"{"x" * (LARGEST - len(value))}"]'


SHAPES: dict[str, Callable[[], str]] = {
    "one string": lambda: _filled("0"),
    "escapes": lambda: '"' + "\\n" * (LARGEST // 2) + '"',
    "emoji": lambda: '"' + "😀" * (LARGEST // 4) + '"',
    "short strings": lambda: _list(f'"{"x" * 37}"', VALUES),
    "long numbers": lambda: _list("1" * 39, VALUES),
    "digits": lambda: _filled(_list("1", VALUES)),
    "empty objects": lambda: _filled(_list("{}", VALUES // 2)),
    "small objects": lambda: _filled(_list('{"a":1}', VALUES // 4)),
    "keys": lambda: "{" + ",".join(f'"{n:074}":1' for n in range(VALUES // 2)) + "}",
    "nested arrays": lambda: _filled(_list("[" * 50 + "]" * 50, VALUES // 50)),
}


def _call(value: str) -> bytes:
    call = json.dumps(tool_call("write", {"body": {"any": "VALUE"}}))
    return call.replace('"VALUE"', value).encode()


def _send(server: Server, path: str, key: str, body: bytes) -> tuple[int, bytes]:
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.request("POST", path, body, {"Authorization": f"Bearer {key}"})
    response = connection.getresponse()
    return response.status, response.read()


@contextmanager
def _added(rig: Rig, name: str) -> Iterator[tuple[Server, Callable[[], float]]]:
    """A fresh server, and the most megabytes that it has gained since."""
    server = rig.start(name, BOTH_CORES)
    api = definition(rig.upstream.url)
    content = api["paths"]["/write"]["post"]["requestBody"]["content"]
    content["application/json"]["schema"]["properties"]["any"] = {}
    server.add_connector("bench", api)
    server.connect("gated", **rig.document())
    server.connect("ungated", **rig.document(require_approval="never"))
    before = server.megabytes()
    yield server, lambda: server.megabytes("VmHWM") - before
    server.kill()


def largest_calls(rig: Rig) -> None:
    for shape, value in SHAPES.items():
        body, times = _call(value()), []
        for connection in ("ungated", "gated"):
            with _added(rig, f"{connection}-{shape.replace(' ', '-')}") as (
                server,
                added,
            ):
                send = partial(
                    _send, server, mcp_path(connection), server.agent_key(), body
                )
                result = json.loads(send()[1])["result"]
                if connection == "gated":
                    approval = result["structuredContent"]["error"]["approval_id"]
                    server.rest(f"/approvals/{approval}/approve", {})
                    result = json.loads(send()[1])["result"]
                if result["isError"]:
                    raise RuntimeError(f"{shape}: {result}")
                times.append(f"{connection} {added() * 2**20 / len(body):.1f}")
        row(f"16 MiB of {shape}, in times its size", ", ".join(times))


def crowds(rig: Rig) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    mixes: dict[str, Sequence[Callable[[Crowd], None]]] = {
        "stalled heads": [Crowd.stall_heads],
        "stalled uploads": [Crowd.stall_uploads],
        "calls on a hung service": [Crowd.wait_on_a_service],
        "readers that take nothing": [Crowd.leave_replies_unread],
        "dense gated calls": [Crowd.send_dense_calls],
        "dense documents": [Crowd.send_dense_documents],
        "dense calls, then uploads": [Crowd.send_dense_calls, Crowd.stall_uploads],
        "stalled heads, then uploads": [Crowd.stall_heads, Crowd.stall_uploads],
        "stalled heads, then dense calls": [Crowd.stall_heads, Crowd.send_dense_calls],
        "dense calls, then heads and a hung service": [
            Crowd.send_dense_calls,
            Crowd.stall_heads,
            Crowd.wait_on_a_service,
        ],
    }
    for number, (name, steps) in enumerate(mixes.items()):
        with (
            _added(rig, f"crowd-{number}") as (server, added),
            Crowd(rig, server) as crowd,
        ):
            for step in steps:
                step(crowd)
            # The server is still reading what the sockets have taken.
            time.sleep(2)
            row(f"Most memory added by {name}", f"{added():.0f} MB")


class Crowd(ExitStack):
    """Clients that take as much as they are let."""

    def __init__(self, rig: Rig, server: Server) -> None:
        super().__init__()
        self._server, self._keys = server, server.add_users(KEYS)
        self._api_keys = [
            server.rest("/keys", {"user": f"user{number}", "kind": "api"})["key"]
            for number in range(KEYS)
        ]
        silent = self.enter_context(
            socket.create_server(("127.0.0.1", 0), backlog=8192)
        )
        base_url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        server.connect("hung", **rig.document(base_url=base_url))

    def stall_heads(self) -> None:
        self._open([f"POST /x HTTP/1.1\r\nX: {'x' * 16_000}".encode()], 9_000)

    def stall_uploads(self) -> None:
        calls = self._of_each_key("ungated", "write", {"x": "x" * 4_000_000})
        self._open([call[:-1] for call in calls], 100)

    def wait_on_a_service(self) -> None:
        self._open(self._of_each_key("hung", "small", ARGUMENTS), 8_000)

    def leave_replies_unread(self) -> None:
        calls = self._of_each_key("ungated", "huge", ARGUMENTS)
        self._open([call * 40 for call in calls], 2_000)

    def send_dense_calls(self) -> None:
        """Each is different, and as many values as its size allows."""

        def send(number: int) -> None:
            body = _call(_list(f'{{"{number}":1}}', VALUES // 4 >> number % 4))
            _send(self._server, mcp_path("gated"), self._keys[number % KEYS], body)

        with ThreadPoolExecutor(64) as clients:
            list(clients.map(send, range(2_000)))

    def send_dense_documents(self) -> None:
        levels = (f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))
        aliased, dense = f"a0: &a0 [x]\n{''.join(levels)}", _list("[1]", 340_000)
        bodies = [aliased, dense, f"a: {dense}", f"a: {_list('[1]', 15_000)}"]

        def send(number: int) -> None:
            body = bodies[number % len(bodies)].encode()
            _send(
                self._server,
                "/api/v1/keys",
                self._api_keys[number // len(bodies) % KEYS],
                body,
            )

        with ThreadPoolExecutor(64) as clients:
            list(clients.map(send, range(400)))

    def _of_each_key(
        self, connection: str, tool: str, arguments: object
    ) -> list[bytes]:
        call = tool_call(tool, arguments)
        return [post(mcp_path(connection), key, call).encode() for key in self._keys]

    def _open(self, requests: Sequence[bytes], count: int) -> None:
        for request in islice(cycle(requests), count):
            # The server closes those that it has no room for.
            with suppress(ConnectionError):
                address = ("127.0.0.1", self._server.port)
                self.enter_context(socket.create_connection(address)).sendall(request)
