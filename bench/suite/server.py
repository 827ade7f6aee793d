"""Connectory, with its default settings apart from the rate limit, and its interfaces."""

import http.client
import json
import os
import re
import sqlite3
import subprocess
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from .api import Json
from .process import Process, free_port

BINARY = os.environ["BENCH_BINARY"]


def mcp_path(name: str, kind: str = "connections") -> str:
    return f"/projects/default/{kind}/{name}/mcp"


def message(method: str, params: Json = None) -> Json:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}


def tool_call(tool: str, arguments: Json) -> Json:
    return message("tools/call", {"name": tool, "arguments": arguments})


class Server(Process):
    def __init__(
        self,
        data_dir: Path,
        authority: Path,
        cores: Iterable[int],
        database_url: str = "",
    ) -> None:
        port = free_port()
        command = f"{BINARY} serve --listen 127.0.0.1:{port} --data-dir {data_dir}"
        command += f" --allow-network 127.0.0.0/8 --calls-per-second 10000000 --ca-file {authority}"
        if database_url:
            command += f" --database-url {database_url}"
        super().__init__(command.split(), port, cores)
        self.data_dir = data_dir
        self._http = http.client.HTTPConnection("127.0.0.1", port)
        self.send("GET", "/readyz")
        self.admin_key = (data_dir / "admin.key").read_text().strip()

    def send(
        self, method: str, path: str, body: str = "", **headers: str
    ) -> tuple[http.client.HTTPResponse, str]:
        self._http.request(method, path, body.encode(), headers)
        response = self._http.getresponse()
        text = response.read().decode()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path}: {response.status} {text[:500]}")
        return response, text

    def post(self, path: str, body: Json, key: str | None = None) -> str:
        bearer = f"Bearer {key or self.admin_key}"
        text = json.dumps(body) if body else ""
        return self.send("POST", path, text, Authorization=bearer)[1]

    def rest(self, path: str, body: Json = None) -> Json:
        if body is not None:
            return json.loads(self.post(f"/api/v1{path}", body))
        bearer = f"Bearer {self.admin_key}"
        return json.loads(self.send("GET", f"/api/v1{path}", Authorization=bearer)[1])

    def call(self, path: str, key: str, tool: str, arguments: Json) -> Json:
        return json.loads(self.post(path, tool_call(tool, arguments), key))["result"]

    def cli(self, *arguments: str | Path) -> str:
        command = [BINARY, "--data-dir", str(self.data_dir), *map(str, arguments)]
        return subprocess.run(
            command, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def add_connector(self, name: str, definition: Json) -> None:
        self.rest(f"/catalog-uploads?name={name}", definition)

    def connect(self, name: str, **document: Json) -> str:
        self.rest("/projects/default/connections", {"name": name, "document": document})
        return mcp_path(name)

    def bundle(self, name: str, connections: Iterable[str], tool_search: bool) -> str:
        entries = [{"name": connection} for connection in connections]
        document = {"tool_search": tool_search, "connections": entries}
        self.rest("/projects/default/toolboxes", {"name": name, "document": document})
        return mcp_path(name, "toolboxes")

    def agent_key(self, user: str = "admin") -> str:
        return str(self.rest("/keys", {"user": user})["key"])

    def add_users(self, count: int) -> list[str]:
        """An agent's key for each."""
        names = [f"user{number}" for number in range(count)]
        for name in names:
            self.rest("/users", {"name": name})
        return [self.agent_key(name) for name in names]

    def sign_in(self, user: str = "admin") -> str:
        """The browser's cookie."""
        link = urlsplit(self.rest(f"/users/{user}/sign-in-links", {})["url"]).path
        cookies = self.send("POST", link)[0].headers.get_all("Set-Cookie", [])
        return "; ".join(cookie.partition(";")[0] for cookie in cookies)

    def submit(self, url: str, cookie: str, **fields: str) -> str:
        """Opens a page, sends its form with its first button, and gives where that leads."""
        page = self.send("GET", url.removeprefix(self.url), Cookie=cookie)[1]
        form = page[page.index("<form") :].replace("&#38;", "&").replace("&amp;", "&")
        named = r'<(?:input type="hidden"|button)[^>]*? name="([^"]+)" value="([^"]*)"'
        given = dict(reversed(re.findall(named, form))) | fields
        action = re.findall(r'action="([^"]+)"', form)[0]
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        sent = self.send("POST", action, urlencode(given), Cookie=cookie, **kind)
        return str(sent[0].headers["Location"])

    def sql(self, script: str) -> None:
        """Fills tables far faster than the API could."""
        with closing(sqlite3.connect(self.data_dir / "connectory.db")) as store:
            fast = "PRAGMA synchronous = OFF; PRAGMA cache_size = -2000000;"
            done = "PRAGMA wal_checkpoint(TRUNCATE);"
            store.executescript(f"{fast} BEGIN IMMEDIATE; {script}; COMMIT; {done}")
