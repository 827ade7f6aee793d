"""The headline: calls beside nginx as a plain proxy, and beside FastMCP."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from . import nginx
from .api import ARGUMENTS, QUERY, definition
from .databases import start_on_postgres
from .load import Load, get, interleave, post
from .process import SERVER_CORE, Process, free_port
from .report import row
from .rig import Rig
from .server import message, tool_call

USERS, TOOLS = 500, 10
CASES = {
    "crowd": (f"{USERS} users in turn over {TOOLS} tools, no two calls alike", "small"),
    "small": ("Call with a 0.3 KB reply", "small"),
    "large": ("Call with a 49 KB reply", "large"),
    "list": ("`tools/list` of 100 tools, against nginx's small reply", "small"),
}


def crowd(path: str, keys: Sequence[str]) -> list[str]:
    """Each user calls each tool once, and neither repeats from one call to the next."""

    def call(number: int) -> str:
        turn, user = divmod(number, len(keys))
        tool = f"list_things_{10 + (user + turn) % TOOLS}"
        arguments = ARGUMENTS | {"repo": f"r{number:04}"}
        return post(path, keys[user], tool_call(tool, arguments))

    return [call(number) for number in range(len(keys) * TOOLS)]


def against_nginx(rig: Rig) -> None:
    server, proxy = rig.start(), rig.keep(nginx.proxy(rig.directory, rig.upstream))
    path, key = rig.connect(server)
    loads = {
        f"nginx {size}": Load(proxy, [get(f"/{size}{QUERY}")], rig.upstream)
        for size in ("small", "large")
    }
    gateways = {"Connectory": (server, path), "FastMCP": (_fastmcp(rig), "/mcp")}
    keys = server.add_users(USERS)
    for name, (gateway, at) in gateways.items():
        loads[f"{name} crowd"] = Load(gateway, crowd(at, keys), rig.upstream)
        loads[f"{name} small"] = rig.calls(gateway, at, key)
        loads[f"{name} large"] = rig.calls(gateway, at, key, "large")
        loads[f"{name} list"] = Load(
            gateway, [post(at, key, message("tools/list"))], None
        )
    replica = start_on_postgres(rig)
    requests = crowd(rig.connect(replica)[0], replica.add_users(USERS))
    loads["on PostgreSQL"] = Load(replica, requests, rig.upstream)
    cost = {name: result.cpu_micros for name, result in interleave(loads).items()}
    for case, (what, yardstick) in CASES.items():
        plain = cost[f"nginx {yardstick}"]
        shares = (
            f"{name} {plain / cost[f'{name} {case}']:.1%} ({cost[f'{name} {case}']:.1f} µs)"
            for name in gateways
        )
        row(what, f"nginx {plain:.1f} µs; {'; '.join(shares)}")
    shared = cost["on PostgreSQL"]
    row(
        f"The {USERS} users, on PostgreSQL",
        f"Connectory {cost['nginx small'] / shared:.1%} ({shared:.1f} µs)",
    )
    row(
        "Memory at the peak, and afterwards without the pages of files",
        f"{server.megabytes('VmHWM'):.0f} MB and {server.megabytes('RssAnon'):.0f} MB",
    )


def latency(rig: Rig) -> None:
    server = rig.start()
    full = rig.calls(server, *rig.connect(server))
    full_rate = interleave({"full": full}, 1)["full"].per_second
    pause_ms = full.connections / (full_rate / 2) * 1000
    direct = Load(rig.upstream, [get(f"/small{QUERY}")], None)
    proxied = replace(direct, server=rig.keep(nginx.proxy(rig.directory, rig.upstream)))
    loads = {"direct": direct, "Connectory": full, "nginx": proxied}
    # wrk pauses in whole milliseconds, so its paced calls arrive in bursts.
    for how, connections, pause in (
        ("in bursts", full.connections, pause_ms),
        ("two at a time", 2, 0),
    ):
        results = interleave(
            {
                name: replace(load, connections=connections, pause_ms=pause)
                for name, load in loads.items()
            }
        )
        without = results.pop("direct")
        added = (
            f"{name} {through.median_ms - without.median_ms:.2f} ms"
            f" and {through.p99_ms - without.p99_ms:.2f} ms"
            for name, through in results.items()
        )
        share = results["Connectory"].per_second / full_rate
        row(
            f"Added latency {how}, at {share:.0%} of full load: median and 99th percentile",
            "; ".join(added),
        )


def _fastmcp(rig: Rig) -> Process:
    file, port = rig.directory / "definition.json", free_port()
    file.write_text(json.dumps(definition(rig.upstream.url)))
    script = Path(__file__).parent.parent / "fastmcp_server.py"
    command = [os.environ["BENCH_RIVAL_PYTHON"], script, file, rig.upstream.url, port]
    return rig.keep(Process(list(map(str, command)), port, [SERVER_CORE]))
