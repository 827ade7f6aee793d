"""Memory under long load, and under many calls that wait."""

import resource
import socket
from contextlib import ExitStack

from .api import ARGUMENTS
from .load import interleave, post
from .report import row
from .rig import Rig
from .server import tool_call

#: What one key may have in flight where a process can open 20,000 files.
WAITING = 4000


def ten_minutes(rig: Rig) -> None:
    server = rig.start()
    rig.connect(server)
    server.stop()
    server = rig.start()
    load = rig.calls(
        server, "/projects/default/connections/bench/mcp", server.agent_key()
    )
    sizes = []
    for _ in range(10):
        load.run(60)
        sizes.append(f"{server.megabytes():.1f}")
    row("Memory after each minute of full load, in MB", ", ".join(sizes))


def waiting(rig: Rig) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    server = rig.start()
    path, key = rig.connect(server)
    other = {"other": rig.calls(server, path, key)}
    before = interleave(other, 3)["other"].per_second
    with ExitStack() as sockets:
        silent = sockets.enter_context(
            socket.create_server(("127.0.0.1", 0), backlog=WAITING)
        )
        silent.settimeout(10)
        base_url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        slow = server.connect("slow", **rig.document(base_url=base_url))
        request = post(slow, key, tool_call("small", ARGUMENTS)).encode()
        for _ in range(WAITING):
            agent = sockets.enter_context(
                socket.create_connection(("127.0.0.1", server.port))
            )
            agent.sendall(request)
            sockets.enter_context(silent.accept()[0])
        during = interleave(other, 3)["other"].per_second
        row(f"Memory with {WAITING:,} calls waiting", f"{server.megabytes():.0f} MB")
        row(
            "Another connection's rate meanwhile",
            f"{during / before:.0%} of what it was",
        )
