"""A toolbox of 10,000 real tools, beside one of a hundred."""

from functools import partial

from .load import interleave
from .report import row, timed
from .rig import Rig, vendor

COPIES = {"github": 6, "stripe": 4, "box": 3}
QUERIES = (
    "label the newest issue in my repository as a bug",
    "refund the last payment of a customer",
    "share a folder with someone",
)


def measure(rig: Rig) -> None:
    server = rig.start()
    _, key = rig.connect(server)
    names = ["bench"]
    for name, copies in COPIES.items():
        server.add_connector(f"{name}-all", vendor(name))
        for copy in range(copies):
            names.append(f"{name}{copy}")
            document = rig.document(connector=f"{name}-all", auth={"kind": "bearer"})
            connect = partial(server.connect, names[-1], **document)
            if copy == 1:
                timed(f"Saving a connection with all of {name}", connect)
            else:
                connect()

    timed("Saving the toolbox", partial(server.bundle, "large", names, True))
    large = "/projects/default/toolboxes/large/mcp"
    row(
        "Its tools",
        f"{len(server.rest('/projects/default/toolboxes/large')['tools']):,}",
    )
    for query in QUERIES:
        search = partial(server.call, large, key, "tool_search", {"query": query})
        timed(f'`tool_search` for "{query}"', search, 21)
    small = server.bundle("small", ["bench"], True)
    loads = {
        path: rig.calls(server, path, key, "bench_small") for path in (small, large)
    }
    cost = {path: result.cpu_micros for path, result in interleave(loads, 3).items()}
    row("A call", f"{cost[large]:.1f} µs, against {cost[small]:.1f} µs with 100 tools")
    row(
        "Memory",
        f"{server.megabytes():.0f} MB, and {server.megabytes('VmHWM'):.0f} MB at the most",
    )

    server.stop()
    server = rig.start()
    first = partial(server.call, large, key, "tool_search", {"query": QUERIES[0]})
    timed("The first search after a start", first)
    row("Memory then", f"{server.megabytes():.0f} MB")
