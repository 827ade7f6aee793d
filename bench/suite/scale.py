"""100,000 users with grants, 10,000 connections and ten million audit records."""

import hashlib
import json
import time

from . import audit
from .api import ARGUMENTS
from .load import Load, interleave, post
from .report import row
from .rig import Rig
from .server import Server, mcp_path, tool_call

USERS, CONNECTIONS, RECORDS = 100_000, 10_000, 10_000_000
FEW_USERS, FEW_CONNECTIONS = 5000, 10


def measure(rig: Rig) -> None:
    small = _populate(rig, "small", FEW_USERS, FEW_CONNECTIONS)
    large = _populate(rig, "large", USERS, CONNECTIONS)
    audit.fill(large, RECORDS, rig.calls(large, mcp_path("c0"), "key0"))
    large.stop()

    start = time.perf_counter()
    large = rig.start("large.data")
    assert not large.call(mcp_path("c0"), "key0", "small", ARGUMENTS)["isError"]
    row(
        "From start to the first call", f"{(time.perf_counter() - start) * 1000:.0f} ms"
    )

    def everyone(server: Server, users: int, connections: int) -> Load:
        call = tool_call("small", ARGUMENTS)
        requests = [
            post(mcp_path(f"c{n % connections}"), f"key{n}", call) for n in range(users)
        ]
        return Load(server, requests, rig.upstream)

    loads = {
        "one, small": everyone(small, 1, 1),
        "one, large": everyone(large, 1, 1),
        "all, small": everyone(small, FEW_USERS, FEW_CONNECTIONS),
        "all, large": everyone(large, USERS, CONNECTIONS),
    }
    # Long enough for every user to have called once, which is what loads their key and grant.
    loads["all, large"].run(40)
    cost = {name: result.cpu_micros for name, result in interleave(loads).items()}
    for who, what in (
        ("one", "One user calling"),
        ("all", "Every user calling in turn"),
    ):
        mine, theirs = cost[f"{who}, large"], cost[f"{who}, small"]
        row(what, f"{mine:.1f} µs, {theirs / mine:.0%} of a small namespace's rate")
    row("Memory after that", f"{large.megabytes():.0f} MB")


def _populate(rig: Rig, name: str, users: int, connections: int) -> Server:
    """User `n` has the key `keyN` and a grant for one connection. Only the server can seal one."""
    server = rig.start(f"{name}.data")
    rig.connect(server)
    auth = {"kind": "bearer", "per_user": True}
    document = rig.document(secrets={}, auth=auth, actions=["small", "large", "write"])
    listed = {f"c{number}": document for number in range(connections)}
    file = rig.directory / "apply.json"
    file.write_text(json.dumps({"projects": {"default": {"connections": listed}}}))
    server.cli("apply", file)

    def hashed(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()

    never = 2**50
    server.sql(
        ";".join(
            f"""INSERT INTO users (name, admin, created_at) VALUES ('u{n}', 0, 0);
            INSERT INTO members (project, user_name, role) VALUES ('default', 'u{n}', 'member');
            INSERT INTO keys (id, hash, user_name, kind, label, created_at)
              VALUES ('k{n}', '{hashed(f"key{n}")}', 'u{n}', 'agent', '', 0);
            INSERT INTO sign_ins (hash, user_name, expires_at)
              VALUES ('{hashed(f"cookie{n}")}', 'u{n}', {never});
            INSERT INTO consent_links (id, connection_id, user_name, return_to, expires_at)
              SELECT 'l{n}', id, 'u{n}', '', {never} FROM connections
              WHERE project = 'default' AND name = 'c{n % connections}'"""
            for n in range(users)
        )
    )
    for n in range(users):
        server.submit(f"/consent/l{n}", f"connectory=cookie{n}", token=hashed(str(n)))
    return server
