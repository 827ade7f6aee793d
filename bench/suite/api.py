"""The API that every gateway is given, and its replies."""

import json
from typing import Any

Json = Any

ARGUMENTS = {"owner": "acme", "repo": "site", "limit": 20}
QUERY = "/acme/site?limit=20"


def issue(number: int) -> Json:
    """Dense with short strings, so that every few bytes need escaping."""
    return {
        "id": number,
        "title": f'The "export" button fails on page {number}',
        "state": "open",
        "url": f"https://git.example.com/acme/site/issues/{number}",
        "user": {"login": "dev", "name": "A developer", "role": "member"},
        "labels": ["bug", "ui", "urgent"],
        "body": "Steps:\n1. Open the page\n2. Press export",
        "created_at": "2027-01-01T09:00:00Z",
    }


def issues(size: int) -> str:
    one = len(json.dumps(issue(100), separators=(",", ":"))) + 1
    count = max(1, round(size / one))
    return json.dumps([issue(100 + n) for n in range(count)], separators=(",", ":"))


REPLIES = {"small": issues(300), "large": issues(49_000), "huge": issues(1_000_000)}


def definition(base_url: str, tools: int = 100) -> Json:
    """`tools` reads, the first of them named for their replies, and two writes."""
    names = [*REPLIES, *(f"list_things_{n}" for n in range(len(REPLIES), tools - 2))]
    paths = {f"/{name}/{{owner}}/{{repo}}": {"get": _read(name)} for name in names}
    text = {"type": "string"}
    file = {"file": {"type": "string", "format": "binary"}}
    paths["/write"] = {"post": _write("write", "application/json", {"title": text})}
    paths["/upload"] = {"post": _write("upload", "multipart/form-data", file)}
    return {
        "openapi": "3.0.3",
        "info": {"title": "Bench", "version": "1"},
        "servers": [{"url": base_url}],
        "components": {"securitySchemes": {"t": {"type": "http", "scheme": "bearer"}}},
        "security": [{"t": []}],
        "paths": paths,
    }


def _read(name: str) -> Json:
    def parameter(name: str, place: str, kind: str) -> Json:
        return {
            "name": name,
            "in": place,
            "required": place == "path",
            "description": f"The {name} to look under",
            "schema": {"type": kind},
        }

    return {
        "operationId": name,
        "summary": f"List the {name} of a repository, newest first",
        "parameters": [
            parameter("owner", "path", "string"),
            parameter("repo", "path", "string"),
            parameter("limit", "query", "integer"),
        ],
        "responses": {"200": {"description": "The list"}},
    }


def _write(name: str, media_type: str, properties: Json) -> Json:
    schema = {"type": "object", "properties": properties}
    return {
        "operationId": name,
        "requestBody": {"content": {media_type: {"schema": schema}}},
        "responses": {"200": {"description": "Done"}},
    }
