"""The request that Connectory makes for each action, with every argument filled in."""

import contextlib
import importlib
import json
import re
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

CONNECTORS = Path(__file__).parents[2] / "crates/connectory-namespace/connectors"
GUID = "00000000-0000-0000-0000-000000000007"
SETTINGS = {
    "databricks": {"host": "acme.cloud.databricks.com"},
    "docusign": {"host": "na3.docusign.net", "account_id": "7"},
    "dynamics365": {"host": "acme.crm.dynamics.com"},
    "confluence": {"site": "acme"},
    "jira": {"site": "acme"},
    "salesforce": {"domain": "acme"},
    "servicenow": {"instance": "acme"},
    "zendesk": {"subdomain": "acme"},
}


@dataclass
class Request:
    method: str
    host: str
    path: str
    query: dict[str, str]
    # JSON, a form's fields, or None for any other body.
    body: Any

    @classmethod
    def of(cls, method: str, url: str, content_type: str, body: str) -> "Request":
        parts = urlsplit(url)
        fields = None
        if body and "json" in content_type:
            fields = json.loads(body)
        elif "urlencoded" in content_type:
            fields = dict(parse_qsl(body))
        query = dict(parse_qsl(parts.query))
        return cls(method.upper(), parts.netloc, unquote(parts.path), query, fields)


@dataclass
class Call(Request):
    action: str
    arguments: dict[str, Any]
    # As the connector's file declares it.
    operation: dict[str, Any]


def sample(schema: dict[str, Any], name: str = "") -> Any:
    """A value with every optional part filled in. Ids and numbers are all 7."""
    kind = schema.get("type", "string")
    kind = kind[0] if isinstance(kind, list) else kind
    fields = schema.get("properties", {})
    if "enum" in schema:
        return schema["enum"][0]
    if "base64" in fields:
        return {"filename": "7.txt", "text": "7"}
    if kind == "object":
        if isinstance(others := schema.get("additionalProperties"), dict):
            return {name: sample(others)}
        # A commit takes `text` or `file`.
        names = [key for key in fields if key != "file" or "text" not in fields]
        return {key: sample(fields[key], key) for key in names}
    if kind == "array":
        return [
            sample(schema["items"], "address" if name in ("to", "cc", "bcc") else name)
        ]
    if kind != "string":
        return kind == "boolean" or 7
    by_format = {
        "date-time": "2027-03-01T09:00:00Z",
        "date": "2027-03-01",
        "uuid": GUID,
    }
    by_name = {
        "address": "7@example.com",
        "members": "https://graph.microsoft.com/v1.0/users/7",
    }
    return by_format.get(schema.get("format", ""), by_name.get(name, "7"))


class Server:
    def __init__(self, url: str, key: str) -> None:
        self.url, self.key = url, key

    def ask(self, method: str, path: str, body: Any = None) -> Any:
        headers = {
            "Authorization": f"Bearer {self.key}",
            "Content-Type": "application/json",
        }
        data = None if body is None else json.dumps(body).encode()
        url = f"{self.url}/api/v1/projects/default/{path}"
        with urllib.request.urlopen(
            urllib.request.Request(url, data, headers, method=method)
        ) as r:
            return json.load(r)

    def calls(self, service: str) -> Iterator[Call]:
        """Each comes from a dry run, which sends nothing."""
        text = (CONNECTORS / f"{service}.yaml").read_text()
        paths = importlib.import_module("yaml").safe_load(text)["paths"].values()
        declared = {
            o["operationId"]: o for p in paths for o in p.values() if "operationId" in o
        }
        document = {
            "connector": service,
            "settings": SETTINGS.get(service, {}),
            "auth": {"kind": "bearer", "per_user": True},
            "actions": ["*"],
        }
        self.ask("POST", "connections", {"name": service, "document": document})
        for tool in self.ask("GET", f"servers/{service}/tools"):
            name, arguments = tool["name"], sample(tool["inputSchema"])
            shown = self.ask(
                "POST", f"servers/{service}/tools/{name}/dry-run", arguments
            )
            content_type = dict(shown["headers"]).get("content-type", "")
            request = Request.of(
                shown["method"], shown["url"], content_type, shown["body"] or ""
            )
            yield Call(
                **vars(request),
                action=name,
                arguments=arguments,
                operation=declared[name],
            )


@contextlib.contextmanager
def running(binary: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as data:
        command = [binary, "serve", "--data-dir", data, "--listen", "127.0.0.1:0"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            try:
                lines = iter(process.stdout or [])
                url = next(
                    found[0]
                    for line in lines
                    if (found := re.search(r"http://[\w.:]+", line))
                )
                yield Server(url, (Path(data) / "admin.key").read_text().strip())
            finally:
                process.terminate()
