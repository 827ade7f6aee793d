"""What a section starts with, and the cleaning up after it."""

import gzip
import json
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Self, TypeVar

from .api import ARGUMENTS, Json, definition
from .load import Load, post
from .nginx import Upstream
from .process import SERVER_CORE, Process
from .server import Server, tool_call

SHARED = Path(__file__).parents[3] / "shared" / "data"
P = TypeVar("P", bound=Process)


def vendor(name: str) -> Json:
    return json.loads(
        gzip.decompress((SHARED / f"openapi/{name}.json.gz").read_bytes())
    )


class Rig(ExitStack):
    def __enter__(self) -> Self:
        super().__enter__()
        self.directory = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.upstream = self.keep(Upstream(self.directory))
        return self

    def keep(self, process: P) -> P:
        self.callback(process.kill)
        return process

    def start(
        self,
        name: str = "data",
        cores: Iterable[int] = (SERVER_CORE,),
        database_url: str = "",
    ) -> Server:
        return self.keep(
            Server(self.directory / name, self.upstream.authority, cores, database_url)
        )

    def document(self, **changes: Json) -> Json:
        """A connection of all 100 tools, with a shared bearer token."""
        return {
            "connector": "bench",
            "base_url": self.upstream.url,
            "secrets": {"token": "0123456789abcdef0123456789abcdef01234567"},
            "actions": ["*"],
        } | changes

    def connect(self, server: Server) -> tuple[str, str]:
        """The path of the usual connection, and an agent's key."""
        server.add_connector("bench", definition(self.upstream.url))
        return server.connect("bench", **self.document()), server.agent_key()

    def calls(
        self,
        server: Process,
        path: str,
        key: str,
        tool: str = "small",
        arguments: Json = ARGUMENTS,
    ) -> Load:
        return Load(
            server, [post(path, key, tool_call(tool, arguments))], self.upstream
        )
