"""Servers under measurement: where they run, and what they use."""

import os
import socket
import subprocess
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

SERVER_CORE, LOAD_CORE = sorted(os.sched_getaffinity(0))[:2]
BOTH_CORES = (SERVER_CORE, LOAD_CORE)
LOG = Path("target/bench.log")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Process:
    """A server that is listening on `port`."""

    def __init__(self, command: Sequence[str], port: int, cores: Iterable[int]) -> None:
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        pinned = ["taskset", "-c", ",".join(map(str, cores)), *command]
        with LOG.open("a") as log:
            self._child = subprocess.Popen(pinned, stdout=log, stderr=log)
        while self._child.poll() is None:
            try:
                socket.create_connection(("127.0.0.1", port)).close()
                return
            except ConnectionRefusedError:
                time.sleep(0.001)
        raise RuntimeError(f"{command[0]} did not start; see {LOG}")

    def cpu_seconds(self) -> float:
        """In user and kernel mode, over all threads."""
        fields = self._proc("stat").rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmRSS") -> float:
        """Resident now, or with `VmHWM` at the most. It includes the binary's own pages."""
        return int(self._proc("status").partition(f"{field}:")[2].split()[0]) / 1024

    def stop(self) -> None:
        self._child.terminate()
        self._child.wait()

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()

    def _proc(self, name: str) -> str:
        return Path(f"/proc/{self._child.pid}/{name}").read_text()
