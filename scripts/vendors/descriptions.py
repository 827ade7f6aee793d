"""Checks a call against a description: its route, query, body, scopes and reply's fields."""

import gzip
import importlib.resources
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from calls import Call

SHARED = Path(__file__).parents[3] / "shared/data/openapi"
KINDS = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer"}

Schema = dict[str, Any]


@dataclass
class Operation:
    # What `$ref` points into.
    root: Any
    # None where the description does not list them.
    query: dict[str, Schema] | None
    body: Schema
    reply: Schema
    required: list[str] = field(default_factory=list)
    scopes: list[str] = field(default_factory=list)

    def parts(self, schema: Schema) -> list[Schema]:
        """The schema, and those that it refers to or is composed of."""
        inner = [
            part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, [])
        ]
        if reference := schema.get("$ref"):
            target = self.root
            for step in reference.removeprefix("#").split("/"):
                target = target[step] if step else target
            inner.append(target)
        return [schema, *(part for one in inner for part in self.parts(one))]

    def inner(self, schema: Schema, name: str | None) -> Schema | None:
        """A field's schema, or with no name the items'. Empty where anything goes."""
        parts = self.parts(schema)
        if name is None:
            return {"anyOf": [part["items"] for part in parts if "items" in part]}
        found = [
            part["properties"][name]
            for part in parts
            if name in part.get("properties", {})
        ]
        maps = [p for p in parts if isinstance(p.get("additionalProperties"), dict)]
        found = found or [
            p["additionalProperties"] for p in maps if not p.get("properties")
        ]
        is_open = not any(part.get("properties") for part in parts)
        return {"anyOf": found} if found or is_open else None

    def value_faults(self, schema: Schema, value: Any, at: str) -> Iterator[str]:
        parts = self.parts(schema)
        kinds = str([part["type"] for part in parts if "type" in part]).replace(
            "number", "integer"
        )
        if kinds != "[]" and "any" not in kinds and KINDS[type(value)] not in kinds:
            yield f"{at} is not of the type {kinds}"
        yield from self.choice_faults(schema, value, at)
        if isinstance(value, list):
            for item in value:
                yield from self.value_faults(self.inner(schema, None) or {}, item, at)
        if isinstance(value, dict):
            objects = [part for part in parts if part.get("properties")]
            if objects and all(
                set(part.get("required", [])) - set(value) for part in objects
            ):
                yield f"{at} lacks one of {objects[0]['required']}"
            for name, inner in value.items():
                if (known := self.inner(schema, name)) is not None:
                    yield from self.value_faults(known, inner, f"{at}.{name}")
                elif "@" not in name:
                    yield f"{at}.{name} is unknown"

    def choice_faults(self, schema: Schema, value: Any, at: str) -> Iterator[str]:
        texts = [part for part in self.parts(schema) if part.get("type") == "string"]
        choices = [part.get("enum", [part.get("const", value)]) for part in texts]
        if (
            isinstance(value, str)
            and choices
            and not any(value in some for some in choices)
        ):
            yield f"{at} cannot be {value}"

    def reply_faults(self, path: list[str]) -> Iterator[str]:
        schema: Schema | None = self.reply
        for name in path:
            if schema is None or name == "*" or name.startswith("@"):
                break
            schema = self.inner({"anyOf": [schema, self.inner(schema, None)]}, name)
        if schema is None:
            yield f"the reply has no {'.'.join(path)}"

    def faults(self, call: Call) -> Iterator[str]:
        for name, value in call.query.items() if self.query is not None else []:
            if (schema := (self.query or {}).get(name)) is None:
                yield f"?{name} is unknown"
            else:
                yield from self.choice_faults(schema, value, f"?{name}")
        yield from (
            f"?{name} is required" for name in self.required if name not in call.query
        )
        if call.body is not None:
            yield from self.value_faults(self.body, call.body, "body")
        for scope in call.operation.get("security", [{}])[0].get("oauth", []):
            if self.scopes and scope not in self.scopes:
                yield f"the scope {scope} does not allow it"
        # Google's `fields` is written as `x-reply` is.
        is_google = call.host.endswith("googleapis.com")
        fields = call.operation.get(
            "x-reply", call.query.get("fields", "") if is_google else ""
        )
        for path in field_paths(fields):
            yield from self.reply_faults(path)


def field_paths(written: str) -> Iterator[list[str]]:
    around: list[list[str]] = [[]]
    for name, opens, closes in re.findall(r"([^,():\s]+)(?::\w+)?(\(?)(\)*)", written):
        path = around[-1] + ([name] if name.startswith("@") else name.split("."))
        yield path
        around += [path] if opens else []
        del around[len(around) - len(closes) :]


Routes = dict[tuple[str, str], Operation]


def by_route(routes: Routes) -> Callable[[Call], Iterator[str]]:
    def faults(call: Call) -> Iterator[str]:
        def fits(template: str) -> bool:
            pattern = "[^/]+".join(map(re.escape, re.split(r"\{.*?\}", template)))
            return re.fullmatch(pattern, call.host + call.path) is not None

        found = [url for method, url in routes if method == call.method and fits(url)]
        if not found:
            yield f"{call.method} {call.host}{call.path} is unknown"
            return
        most_literal = max(found, key=lambda url: len(re.sub(r"\{.*?\}", "", url)))
        yield from routes[call.method, most_literal].faults(call)

    return faults


def openapi(text: bytes) -> Routes:
    root, routes = json.loads(text), {}
    follow = Operation(root, None, {}, {}).parts
    host = root["servers"][0]["url"].removeprefix("https://")

    def content(owner: Schema) -> Schema:
        return dict(
            follow(owner)[-1]
            .get("content", {})
            .get("application/json", {})
            .get("schema", {})
        )

    for path, item in root["paths"].items():
        for method, declared in item.items():
            parameters = [follow(one)[-1] for one in declared.get("parameters", [])]
            query = [one for one in parameters if one["in"] == "query"]
            replies = [
                r
                for status, r in declared["responses"].items()
                if status.startswith("2")
            ]
            routes[method.upper(), host + path] = Operation(
                root,
                {one["name"]: one["schema"] for one in query},
                content(declared.get("requestBody", {})),
                {"anyOf": [content(reply) for reply in replies]},
                [one["name"] for one in query if one.get("required")],
            )
    return routes


def github() -> Routes:
    return openapi(gzip.decompress((SHARED / "github.json.gz").read_bytes()))


def google() -> Routes:
    folder = importlib.resources.files("googleapiclient") / "discovery_cache/documents"
    routes = {}
    for api in ("gmail.v1", "calendar.v3", "drive.v3", "sheets.v4"):
        root = json.loads((folder / f"{api}.json").read_text())
        host, resources = root["rootUrl"].removeprefix("https://"), [root]
        for resource in resources:
            resources += resource.get("resources", {}).values()
            for method in resource.get("methods", {}).values():
                declared = (
                    root["parameters"]
                    | method.get("parameters", {})
                    | {"uploadType": {}}
                )
                query = {
                    name: it
                    for name, it in declared.items()
                    if it.get("location") != "path"
                }
                # Drive's description leaves out the value that downloads a file.
                query["alt"] = (
                    {} if method.get("supportsMediaDownload") else query["alt"]
                )
                paths = [root["servicePath"] + method["path"]]
                paths += (
                    [f"upload/{paths[0]}"] if method.get("supportsMediaUpload") else []
                )
                for path in paths:
                    routes[method["httpMethod"], host + path] = Operation(
                        root["schemas"],
                        query,
                        method.get("request", {}),
                        method.get("response", {}),
                        [name for name, it in query.items() if it.get("required")],
                        method.get("scopes", []),
                    )
    return routes


def javascript_clients(packages: Path) -> Routes:
    routes = {}
    for it in json.loads((packages / "operations.json").read_text()):
        # Each schema has its own definitions.
        root = {
            key: json.loads(
                json.dumps(it[key]).replace('"$ref": "#', f'"$ref": "#/{key}')
            )
            for key in ("parameters", "reply")
        }
        known = Operation(root, None, {}, {})

        def schema(hole: Any, known: Operation = known) -> Schema:
            if isinstance(hole, dict):
                return {
                    "properties": {name: schema(inner) for name, inner in hole.items()}
                }
            return known.inner(known.root["parameters"], str(hole).strip("{}")) or {}

        query = {name: schema(hole) for name, hole in it["searchParams"].items()}
        operation = Operation(root, query, schema(it.get("body")), root["reply"])
        routes[it["method"], it["url"]] = operation
    return routes
