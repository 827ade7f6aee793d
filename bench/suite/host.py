"""What the host of local programs adds to a call, and what it takes while idle."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable

from .load import post
from .process import BOTH_CORES, Process, free_port
from .report import milliseconds, row
from .rig import Rig
from .server import BINARY, message, tool_call

TOKEN = "the-benchmarks-own-token"
CALLS = 5000
#: Answers each request at once, with its own arguments.
ECHO = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    text = {"type": "text", "text": json.dumps(request["params"])}
    result = {"protocolVersion": "2025-11-25", "content": [text]}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def measure(rig: Rig) -> None:
    file, port = rig.directory / "mcp.json", free_port()
    entry = {"command": sys.executable, "args": ["-c", ECHO]}
    file.write_text(json.dumps({"mcpServers": {"echo": entry}}))
    os.environ["CONNECTORY_HOST_TOKEN"] = TOKEN
    command = (
        f"{BINARY} host {file} --listen 127.0.0.1:{port} --homes {rig.directory}/homes"
    )
    host = rig.keep(Process(command.split(), port, BOTH_CORES))
    connection = rig.enter_context(socket.create_connection(("127.0.0.1", port)))
    replies = connection.makefile("rb")

    def exchange(request: bytes) -> dict[bytes, bytes]:
        connection.sendall(request)
        lines = [line.partition(b": ") for line in iter(replies.readline, b"\r\n")]
        headers = {name: value.strip() for name, _, value in lines}
        if b'"result"' not in replies.read(int(headers[b"content-length"])):
            raise RuntimeError("the host gave no result")
        return headers

    opened = exchange(post("/echo/mcp", TOKEN, message("initialize")).encode())
    session = b"\r\nMcp-Session-Id: " + opened[b"mcp-session-id"] + b"\r\n"
    row("The host's memory, with one idle program", f"{host.megabytes():.1f} MB")
    for size, text in {"small": "hello", "50 KB": "x" * 50_000}.items():
        call = tool_call("echo", {"text": text})
        request = post("/echo/mcp", TOKEN, call).encode().replace(b"\r\n", session, 1)
        hosted = _median(exchange, request)
        direct = _direct(json.dumps(call).encode() + b"\n")
        added = f"{hosted - direct:.3f} ms: {hosted:.3f} against {direct:.3f} by a pipe"
        row(f"Added to a warm {size} call", added)


def _median(send: Callable[[bytes], object], request: bytes) -> float:
    return milliseconds(lambda: send(request), CALLS)


def _direct(line: bytes) -> float:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", ECHO], stdin=pipe, stdout=pipe
    ) as program:
        os.sched_setaffinity(program.pid, BOTH_CORES)

        def exchange(request: bytes) -> None:
            assert program.stdin and program.stdout
            program.stdin.write(request)
            program.stdin.flush()
            program.stdout.readline()

        return _median(exchange, line)
