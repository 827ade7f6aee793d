"""The official Python client, given only a URL. It prints each page for the test to open."""

import asyncio
import itertools
import json
import sys

import httpx2
from mcp import Client, types
from mcp.client.oauth import BrowserAuth

SERVER_URL, NEGOTIATION, ELICITATION, ARGUMENTS, PERSON_URL = sys.argv[1:]
STEPS = itertools.count(1)


def step(text):
    number = next(STEPS)
    print(f"step {number}: {text}", flush=True)
    return number


async def wait_for_person(text):
    async with httpx2.AsyncClient(timeout=None, trust_env=False) as http:
        await http.get(f"{PERSON_URL}/{step(text)}")


async def open_url(url):
    step(f"authorize {url}")


async def elicit(_context, params):
    step(f"elicited {params.url}")
    return types.ElicitResult(action="accept")


async def call(client):
    while True:
        result = await client.call_tool("issueCreateIssue", json.loads(ARGUMENTS))
        if not result.is_error:
            return result.content[0].text
        await wait_for_person(f"told {result.structured_content['error']['url']}")


async def main():
    async with Client(
        SERVER_URL,
        auth=BrowserAuth("Python client", open_url=open_url),
        mode=NEGOTIATION,
        elicitation_callback=elicit if ELICITATION == "url" else None,
    ) as client:
        step(f"created {json.dumps(json.loads(await call(client)))}")


asyncio.run(main())
