"""Load from wrk, counted in calls per CPU-second of the server."""

import json
import os
import statistics
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .api import Json
from .nginx import Upstream
from .process import Process

SCRIPT = Path(__file__).parent.parent / "load.lua"
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "5"))
SECONDS = 2


def get(path: str) -> str:
    return f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer x\r\n\r\n"


def post(path: str, key: str, body: Json) -> str:
    text = json.dumps(body, separators=(",", ":"))
    return (
        f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {key}\r\n"
        "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
        f"MCP-Protocol-Version: 2025-11-25\r\nContent-Length: {len(text)}\r\n\r\n{text}"
    )


@dataclass(frozen=True)
class Result:
    per_second: float
    cpu_micros: float
    median_ms: float
    p99_ms: float


@dataclass(frozen=True)
class Load:
    server: Process
    requests: Sequence[str]
    #: Must see every call, since a tool error is also HTTP 200.
    upstream: Upstream | None
    connections: int = 32
    pause_ms: float = 0
    #: A word that every reply must have, where no upstream counts the calls.
    expected: str = ""

    def run(self, seconds: int = SECONDS) -> Result:
        with tempfile.NamedTemporaryFile("w", newline="") as file:
            file.write("".join(f"{request}\0" for request in self.requests))
            file.flush()
            command = (
                f"wrk -t1 -c{self.connections} -d{seconds}s --timeout 30s -s {SCRIPT}"
            )
            command += (
                f" {self.server.url} -- {file.name} {self.pause_ms} {self.expected}"
            )
            served, cpu = self._served(), self.server.cpu_seconds()
            output = subprocess.check_output(command.split(), text=True)
            served, cpu = self._served() - served, self.server.cpu_seconds() - cpu
        done = json.loads(output.splitlines()[-1])
        if done["failures"] or (self.upstream and served < done["requests"]):
            raise RuntimeError(f"calls failed: {done}, and the upstream saw {served}")
        return Result(
            per_second=done["requests"] / done["micros"] * 1e6,
            cpu_micros=cpu / done["requests"] * 1e6,
            median_ms=done["p50"] / 1000,
            p99_ms=done["p99"] / 1000,
        )

    def _served(self) -> int:
        return self.upstream.requests_served() if self.upstream else 0


def interleave(loads: Mapping[str, Load], rounds: int = ROUNDS) -> dict[str, Result]:
    """The median of each figure, after a warm-up."""
    for load in loads.values():
        load.run(1)
    runs = [{name: load.run() for name, load in loads.items()} for _ in range(rounds)]

    def median(name: str) -> Result:
        figures = zip(*(vars(run[name]).values() for run in runs), strict=True)
        return Result(*map(statistics.median, figures))

    return {name: median(name) for name in loads}
