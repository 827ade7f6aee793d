"""An app with a million end users, beside one with a thousand."""

import itertools
import json
from collections.abc import Iterator

from .load import interleave
from .report import milliseconds, row, timed
from .rig import Rig
from .server import Server

APP = "/projects/default/apps"


def measure(rig: Rig) -> None:
    server = rig.start()
    path, agent_key = rig.connect(server)
    document = {"servers": ["bench"], "calls_per_second": 10_000_000}
    key = server.rest(APP, {"name": "shop", "document": document})["key"]
    fresh = (f"new-{number}" for number in itertools.count())

    def token(user: str) -> str:
        issued = server.post(
            "/api/v1/app/tokens", {"user": user, "server": "bench"}, key
        )
        return str(json.loads(issued)["token"])

    for first, last in [(1, 1000), (1001, 1_000_000)]:
        _add_end_users(server, first, last)
        _time_managing(server, last, iter(range(first, last)))
        taken = milliseconds(lambda: token(next(fresh)), 2000)
        row(f"{last:,} end users: a token for a new one", f"{taken:.2f} ms")
        row(f"{last:,} end users: memory", f"{server.megabytes():.0f} MB")

    loads = {
        "key": rig.calls(server, path, agent_key),
        "token": rig.calls(server, path, token("999999")),
    }
    cost = {name: it.cpu_micros for name, it in interleave(loads).items()}
    row(
        "CPU for a warm call, a token's to a key's",
        f"{cost['token'] / cost['key']:.2f}",
    )


def _add_end_users(server: Server, first: int, last: int) -> None:
    server.sql(f"""
        WITH RECURSIVE n(i) AS (SELECT {first} UNION ALL SELECT i + 1 FROM n WHERE i < {last})
        INSERT INTO users (name, admin, created_at, app)
        SELECT '(default/shop) ' || i, 0, 0, 'default/shop' FROM n""")


def _time_managing(server: Server, count: int, doomed: Iterator[int]) -> None:
    bearer = f"Bearer {server.admin_key}"

    def remove() -> None:
        path = f"/api/v1{APP}/shop/users/{next(doomed)}"
        server.send("DELETE", path, Authorization=bearer)

    timed(f"{count:,} end users: remove one", remove, 200)
    page = f"{APP}/shop/users?after=5"
    timed(f"{count:,} end users: a page of them", lambda: server.rest(page), 20)
    timed(f"{count:,} end users: list the accounts", lambda: server.rest("/users"), 20)
