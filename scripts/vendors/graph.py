"""Checks a call by walking Microsoft Graph's metadata, which lists no query options or scopes."""

import functools
import gzip
import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree import ElementTree

from calls import Call
from descriptions import SHARED, Operation, Schema

PRIMITIVES = {
    "String": "string",
    "Boolean": "boolean",
    "Int32": "integer",
    "DateTimeOffset": "string",
}


def short(name: str) -> str:
    return re.sub(r"(microsoft\.)?graph\.", "", name)


def schema(name: str) -> Schema:
    if name.startswith("Collection("):
        return {"type": "array", "items": schema(name[11:-1])}
    if name.startswith("Edm."):
        return {"type": PRIMITIVES[name[4:]]} if name[4:] in PRIMITIVES else {}
    return {"$ref": short(name)}


@functools.cache
def metadata() -> tuple[dict[str, Schema], dict[str, list[tuple[Schema, Schema]]]]:
    """The types by name, and the body and reply of each action by `type/name`."""
    text = gzip.decompress((SHARED / "graph.csdl.xml.gz").read_bytes())
    types: dict[str, Schema] = defaultdict(dict)
    actions, bases = defaultdict(list), {}
    main = next(
        s
        for s in ElementTree.fromstring(text).iterfind(".//{*}Schema")
        if s.get("Namespace") == "microsoft.graph"
    )
    for element in main:
        kind, name = element.tag.split("}")[1], element.get("Name", "")
        members = [it.attrib for it in element if "Name" in it.attrib]
        fields = {it["Name"]: schema(it["Type"]) for it in members if "Type" in it}
        fields |= {
            it["Name"]: schema(f"Collection({it['EntityType']})")
            for it in members
            if "EntityType" in it
        }
        if kind == "EnumType":
            types[name] = {
                "type": "string",
                "enum": [
                    spelt
                    for it in members
                    for spelt in (it["Name"], it["Name"].title())
                ],
            }
        elif kind == "Action":
            # Graph reads the names of an action's parameters in either case.
            fields = {
                it["Name"][0].lower() + it["Name"][1:]: schema(it["Type"])
                for it in members[1:]
            }
            returned = element.find("{*}ReturnType")
            reply = {} if returned is None else schema(returned.attrib["Type"])
            actions[f"{short(members[0]['Type'])}/{name}"].append(
                ({"properties": fields}, reply)
            )
        elif kind in ("EntityType", "ComplexType", "EntityContainer"):
            types[name], bases[name] = (
                {"properties": fields},
                short(element.get("BaseType", "")),
            )
    own = {name: dict(types[name]["properties"]) for name in bases}
    for name, base in bases.items():
        while base in bases:
            types[name]["properties"] |= own[base]
            # A value may be of a derived type.
            types[base].setdefault("anyOf", []).append({"properties": own[name]})
            base = bases[base]
    # Their fields are a list's own columns.
    types["fieldValueSet"] = {}
    return types, actions


def faults(call: Call) -> Iterator[str]:
    types, actions = metadata()
    # A site or a file may be named by its path, which follows a colon.
    path = re.sub(r":/[^:]*:?", "", call.path.removeprefix("/v1.0/"))
    walker, body = Operation(types, None, {}, {}), None
    here: Schema = {"$ref": "GraphService"}
    for segment in path.split("/"):
        if "items" in here:
            here = here["items"]
        elif overloads := actions.get(f"{here.get('$ref')}/{segment}"):
            body, here = overloads[0]
        elif segment == "$value":
            here = {}
        elif found := (walker.inner(here, segment) or {}).get("anyOf"):
            here = found[0]
        else:
            yield f"{segment} is unknown in {path}"
            return
    one = here.get("items", here)
    is_list = "items" in here and (body is not None or call.method == "GET")
    reply = {"properties": {"value": here}} if is_list else one
    operation = Operation(types, None, body or one, reply)
    yield from operation.faults(call)
    for option in ("$select", "$expand", "$orderby"):
        for name in filter(
            None, call.query.get(option, "").replace("7", "").split(",")
        ):
            yield from operation.reply_faults(
                ["value"] * is_list + name.split()[0].split("/")
            )
