"""Statements on PostgreSQL and MariaDB, beside Google's MCP Toolbox for Databases."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from .api import Json
from .load import Load, interleave, post
from .process import LOAD_CORE, SERVER_CORE, Process, free_port
from .report import row
from .rig import Rig
from .server import Server, tool_call

PASSWORD = "0123456789abcdef"
#: In every reply that has rows, and in no error.
MARKER = "customer-"
ORDERS = """
    create table orders (
        id int primary key, customer varchar(40), total decimal(10, 2), placed timestamp, note text
    );
    insert into orders
    with recursive n (i) as (select 1 union all select i + 1 from n where i < 1000)
    select i, concat('customer-', i), i * 1.25, timestamp '2026-01-01 12:00:00',
           'Leave it by the door'
    from n;
"""
SELECT = (
    "select id, customer, total, placed, note from orders where id <= {} order by id"
)
UNPRIVILEGED: list[str] = (
    ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    if os.geteuid() == 0
    else []
)


def _home_for_servers(rig: Rig) -> Path:
    home = Path(rig.enter_context(tempfile.TemporaryDirectory()))
    if UNPRIVILEGED:
        shutil.chown(home, "nobody")
    return home


def measure(rig: Rig) -> None:
    home = _home_for_servers(rig)
    _compare(rig, "postgres", "PostgreSQL", "$1", _postgres(rig, home))
    _compare(rig, "mysql", "MariaDB", "?", _mariadb(rig, home))


def _compare(rig: Rig, kind: str, title: str, placeholder: str, port: int) -> None:
    server, sql = rig.start(kind), SELECT.format(placeholder)
    statement = {
        "name": "orders",
        "sql": SELECT.format(":last"),
        "parameters": {"last": {"type": "integer"}},
        "effect": "read",
    }
    path = server.connect(
        "shop",
        connector=kind,
        base_url=f"{kind}://127.0.0.1:{port}/shop?sslmode=disable",
        secrets={"username": "analyst", "password": PASSWORD},
        actions=["query", statement],
    )
    key, rival = server.agent_key(), _toolbox(rig, kind, port, sql)

    def load(process: Process, path: str, tool: str, arguments: Json) -> Load:
        request = post(path, key, tool_call(tool, arguments))
        return Load(process, [request], upstream=None, expected=MARKER)

    for count, rows in ((1, "one row"), (200, "200 rows")):
        query = {"sql": sql, "parameters": [count]}
        results = interleave(
            {
                "Toolbox": load(rival, "/mcp", "orders", {"last": count}),
                "a manager's statement": load(server, path, "orders", {"last": count}),
                "`query`": load(server, path, "query", query),
            }
        )
        for name, result in results.items():
            ratio = results["Toolbox"].cpu_micros / result.cpu_micros
            row(
                f"{title}, {rows}, {name}",
                f"{1e6 / result.cpu_micros:,.0f} calls per CPU-second, {ratio:.1f} times"
                f" Toolbox's; {result.per_second:,.0f} a second",
            )
    ours, theirs = server.megabytes("VmHWM"), rival.megabytes("VmHWM")
    row(
        f"{title}, memory at the most",
        f"{ours:.0f} MB, {ours / theirs:.0%} of Toolbox's {theirs:.0f} MB",
    )
    server.stop()
    rival.stop()


def _toolbox(rig: Rig, kind: str, port: int, sql: str) -> Process:
    source = {
        "kind": kind,
        "host": "127.0.0.1",
        "port": str(port),
        "database": "shop",
        "user": "analyst",
        "password": PASSWORD,
    }
    tool = {
        "kind": f"{kind}-sql",
        "source": "shop",
        "description": "Orders",
        "statement": sql,
        "parameters": [{"name": "last", "type": "integer", "description": "An id"}],
    }
    config, own_port = rig.directory / f"{kind}.yaml", free_port()
    config.write_text(
        f"sources:\n  shop: {json.dumps(source)}\ntools:\n  orders: {json.dumps(tool)}\n"
    )
    command = f"{os.environ['BENCH_TOOLBOX']} --config {config} --address 127.0.0.1 --port {own_port}"
    command += " --disable-version-check --disable-reload --log-level ERROR"
    return rig.keep(Process(command.split(), own_port, [SERVER_CORE]))


def start_on_postgres(rig: Rig) -> Server:
    """Connectory, with a PostgreSQL of its own as its store."""
    port = _postgres(rig, _home_for_servers(rig))
    url = f"postgres://postgres@127.0.0.1:{port}/postgres"
    return rig.start("on-postgres", database_url=url)


def _postgres(rig: Rig, home: Path) -> int:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    data, port = home / "postgres", free_port()
    _run(f"{programs}/initdb -D {data} -U postgres -A trust -E UTF8 --no-sync")
    command = f"{programs}/postgres -D {data} -h 127.0.0.1 -p {port} -k {home}"
    rig.callback(Process(UNPRIVILEGED + command.split(), port, [LOAD_CORE]).stop)
    # It listens before it takes logins.
    ready = [f"{programs}/pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
    while subprocess.run(ready, check=False).returncode:
        time.sleep(0.05)
    script = f"""
        create role analyst login; create database shop owner analyst;
        \\connect shop analyst
        {ORDERS} analyze orders;
    """
    client = f"{programs}/psql -X -h 127.0.0.1 -p {port} -U postgres -v ON_ERROR_STOP=1"
    _run(client, script)
    return port


def _mariadb(rig: Rig, home: Path) -> int:
    options, port = f"--no-defaults --datadir={home}/mariadb", free_port()
    _run(
        f"mariadb-install-db {options} --auth-root-authentication-method=normal --skip-test-db"
    )
    command = f"/usr/sbin/mariadbd {options} --bind-address=127.0.0.1 --port={port} --socket={home}/socket"
    rig.keep(Process(UNPRIVILEGED + command.split(), port, [LOAD_CORE]))
    script = f"""
        create database shop; use shop; {ORDERS}
        create user analyst identified by '{PASSWORD}'; grant all on shop.* to analyst;
    """
    _run(f"mariadb --no-defaults -h 127.0.0.1 -P {port} -u root", script)
    return port


def _run(command: str, script: str = "") -> None:
    subprocess.run(
        UNPRIVILEGED + command.split(),
        input=script,
        text=True,
        stdout=subprocess.DEVNULL,
        cwd="/",
        check=True,
    )
