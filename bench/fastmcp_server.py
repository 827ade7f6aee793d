"""FastMCP in its fastest documented mode: `fastmcp_server.py DEFINITION UPSTREAM PORT`."""

import json
import sys
from pathlib import Path

import httpx2  # type: ignore[import-not-found, unused-ignore]
from fastmcp import FastMCP  # type: ignore[import-not-found, unused-ignore]

definition, upstream, port = sys.argv[1:]
client = httpx2.AsyncClient(base_url=upstream, headers={"Authorization": "Bearer x"})
FastMCP.from_openapi(json.loads(Path(definition).read_text()), client).run(
    transport="http",
    port=int(port),
    show_banner=False,
    log_level="warning",
    json_response=True,
    stateless_http=True,
)
