"""The official Python client reads, and makes a write that waits for approval."""

import asyncio
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult

transport, revision, url, binary = sys.argv[1:]
key = os.environ["CONNECTORY_TOKEN"]


def say(label, text):
    print(f"{label}: {text}", flush=True)


async def show_link(_context, params):
    say("Open", params.url)
    return ElicitResult(action="accept")


async def create_note(client):
    """On 2025-11-25 the link is an error, and calling again is left to the application."""
    while True:
        result = await client.call_tool("createNote", {"body": {"title": "Plan"}})
        if not result.is_error:
            return result
        say("Open", result.structured_content["error"]["url"])
        await asyncio.sleep(0.2)


async def main():
    if transport == "stdio":
        server = StdioServerParameters(
            command=binary, args=["mcp", url], env={"CONNECTORY_TOKEN": key}
        )
    else:
        headers = {"Authorization": f"Bearer {key}"}
        http = httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False)
        server = streamable_http_client(url, http_client=http)
    mode = "legacy" if revision == "2025-11-25" else "auto"
    async with Client(server, mode=mode, elicitation_callback=show_link) as client:
        say("Revision", client.protocol_version)
        say("Tools", [tool.name for tool in (await client.list_tools()).tools])
        say("Caller", (await client.call_tool("whoAmI")).content[0].text)
        say("Created", (await create_note(client)).content[0].text)


asyncio.run(main())
