"""What rules add to a call, and how many calls can be asked, approved and sent."""

import asyncio
import itertools
import json
import statistics
import time
from collections.abc import Iterator

from .api import Json
from .databases import start_on_postgres
from .load import ROUNDS, SECONDS, interleave, post
from .report import row
from .rig import Rig
from .server import Server, tool_call

#: Each reads the arguments, and none matches, so that a call tries all ten.
RULES = [
    ('has(args.repo) && args.repo.lowerAscii() == "payroll"', "deny"),
    ('has(args.owner) && args.owner in ["finance", "legal", "people"]', "deny"),
    ('has(args.repo) && args.repo.matches("^secret-[0-9]+$")', "deny"),
    ('has(args.repo) && args.repo.endsWith("-archive")', "deny"),
    ('user == "intern" && has(args.owner) && args.owner != "sandbox"', "deny"),
    ("has(args.limit) && args.limit > 100", "ask"),
    ('has(args.repo) && args.repo.contains("prod")', "ask"),
    ('role == "member" && has(args.limit) && args.limit == 99', "ask"),
    ('action == "small" && args.repo.startsWith("sandbox-")', "allow"),
    ('effect == "read" && args.owner == "public"', "allow"),
]


def measure(rig: Rig) -> None:
    server = rig.start()
    path, key = rig.connect(server)
    rules = [{"when": when, "then": then} for when, then in RULES]
    ruled = server.connect("ruled", **rig.document(rules=rules))
    results = interleave(
        {"none": rig.calls(server, path, key), "ten": rig.calls(server, ruled, key)}
    )
    none, ten = results["none"].cpu_micros, results["ten"].cpu_micros
    row("Ten rules", f"{ten - none:.1f} µs more than the plain call's {none:.1f} µs")

    _report_cycles("SQLite", server, path, key)
    server = start_on_postgres(rig)
    _report_cycles("PostgreSQL", server, *rig.connect(server))


def _report_cycles(store: str, server: Server, path: str, key: str) -> None:
    titles = map(str, itertools.count())

    def rate(agents: int) -> float:
        return asyncio.run(_cycles(server, path, key, titles, agents))

    rounds = [(rate(1), rate(32)) for _ in range(ROUNDS)]
    one, many = map(statistics.median, zip(*rounds, strict=True))
    row(f"Asked, approved and sent on {store}, one at a time", f"{one:,.0f} a second")
    row(
        f"Asked, approved and sent on {store}, 32 at a time",
        f"{many:,.0f} a second, {many / one:.1f} times that",
    )


async def _cycles(
    server: Server, path: str, key: str, titles: Iterator[str], agents: int
) -> float:
    """Each request needs the reply before it, which wrk cannot do."""
    start = time.perf_counter()

    async def agent() -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)

        async def send(request: str) -> Json:
            writer.write(request.encode())
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = int(head.partition(b"content-length:")[2].split()[0])
            return json.loads(await reader.readexactly(length))

        done = 0
        while time.perf_counter() < start + SECONDS:
            arguments = {"body": {"title": next(titles)}}
            call = post(path, key, tool_call("write", arguments))
            error = (await send(call))["result"]["structuredContent"]["error"]
            approve = f"/api/v1/approvals/{error['approval_id']}/approve"
            await send(post(approve, server.admin_key, {}))
            assert not (await send(call))["result"]["isError"]
            done += 1
        writer.close()
        return done

    done = await asyncio.gather(*(agent() for _ in range(agents)))
    return sum(done) / (time.perf_counter() - start)
