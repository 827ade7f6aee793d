"""Reading a large reply that has been kept."""

import json
from functools import partial

from .api import Json, definition, issues
from .report import row, timed
from .rig import Rig

TARGET = "target: under 50 ms"


def measure(rig: Rig) -> None:
    server = rig.start()
    (rig.directory / "huge").write_text(issues(10_000_000))
    server.add_connector("bench", definition(rig.upstream.url))
    path = server.connect("bench", **rig.document(keep_replies=True))
    key = server.agent_key()

    def notes(tool: str, arguments: Json) -> Json:
        result = server.call(path, key, tool, arguments)
        if result["isError"]:
            raise RuntimeError(result["content"][0]["text"])
        return json.loads(result["content"][1]["text"])

    fetch = partial(notes, "huge", {"owner": "acme", "repo": "site"})
    kept = fetch()
    row("The reply", f"{kept['size'] / 1e6:.1f} MB")
    timed("Fetching, keeping and cutting it", fetch, 5)
    queries: dict[str, Json] = {
        "a page of its items": {"offset": 20_000},
        "`find`": {"find": "on page 30000"},
        "a `path` with a filter": {"path": "$[?@.id == 30000].title"},
    }
    for what, query in queries.items():
        read = partial(notes, "read_reply", {"handle": kept["handle"]} | query)
        timed(f"`read_reply`: {what} ({TARGET})", read, 15)
