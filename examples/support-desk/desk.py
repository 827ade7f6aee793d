"""A web app whose agent files issues as each customer. README.md says how to run it."""

import json
import os
import secrets
import sys
from html import escape
from typing import Any
from urllib.parse import quote

import httpx2
import uvicorn
from agents import Agent, RunConfig, Runner
from agents.mcp import MCPServerStreamableHttp
from scripted_model import filing_model
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

CONNECTION = "git"
COOKIE = "desk_session"
CONNECTORY = httpx2.AsyncClient(
    base_url=f"{os.environ['CONNECTORY_URL']}/api/v1/app",
    headers={"Authorization": f"Bearer {os.environ['CONNECTORY_APP_KEY']}"},
)

#: Stands in for your own sign-in: each browser's secret, and the customer whom it names.
customers: dict[str, str] = {}
#: What each customer has asked for and not yet got.
wishes: dict[str, str] = {}


async def connectory(method: str, path: str, **fields: str) -> Any:
    if method == "GET":
        reply = await CONNECTORY.get(path, params=fields)
    else:
        reply = await CONNECTORY.request(method, path, json=fields)
    if reply.is_error:
        raise HTTPException(reply.status_code, reply.json()["error"]["message"])
    return reply.json()


def customer_of(request: Request) -> str:
    """Connectory takes the app's word for this, so it comes only from the session."""
    if customer := customers.get(request.cookies.get(COOKIE, "")):
        return customer
    raise HTTPException(403, "Start at the first page.")


def page(body: str) -> HTMLResponse:
    return HTMLResponse(f"<!doctype html><title>Support desk</title>{body}")


async def home(request: Request) -> Response:
    response = page("""<form method="post" action="/ask">
        <label>Repository <input name="repository" pattern="[^\\/]+/[^\\/]+" required></label>
        <label>Problem <input name="problem" required></label>
        <button>Send</button></form>""")
    if request.cookies.get(COOKIE) not in customers:
        session = secrets.token_urlsafe()
        customers[session] = f"customer-{secrets.token_hex(4)}"
        response.set_cookie(COOKIE, session, httponly=True, samesite="lax")
    return response


async def ask(request: Request) -> Response:
    customer, form = customer_of(request), await request.form()
    wishes[customer] = f"{form['repository']}: {form['problem']}"
    return await work_for(customer)


async def connected(request: Request) -> Response:
    customer = customer_of(request)
    consent = request.query_params.get("consent")
    # A consent that this customer did not set out to give may be a stranger's.
    if consent and customer in wishes:
        path = f"/consents/{quote(consent, safe='')}/confirm"
        await connectory("POST", path, user=customer)
        return await work_for(customer)
    return RedirectResponse("/")


async def decide(request: Request) -> Response:
    customer, form = customer_of(request), await request.form()
    decision = "approve" if form["decision"] == "approve" else "deny"
    path = f"/approvals/{quote(str(form['id']), safe='')}/{decision}"
    await connectory("POST", path, user=customer)
    return await work_for(customer)


async def work_for(customer: str) -> Response:
    """Shows what the customer must do first, or else what the agent has to say."""
    if customer not in wishes:
        return RedirectResponse("/", 303)
    answer = await run_agent(customer, wishes[customer])
    if not (await connectory("GET", f"/users/{customer}"))["grants"]:
        link = await connectory(
            "POST", "/consent-links", user=customer, connection=CONNECTION
        )
        return page(f'<a href="{escape(link["url"])}">Connect your account</a>')
    if pending := await connectory("GET", "/approvals", user=customer):
        return await approval_page(customer, pending[0]["id"])
    del wishes[customer]
    return page(f"<p>{escape(answer)}</p>")


async def run_agent(customer: str, wish: str) -> str:
    issued = await connectory("POST", "/tokens", user=customer, server=CONNECTION)
    headers = {"Authorization": f"Bearer {issued['token']}"}
    async with MCPServerStreamableHttp(
        {"url": issued["url"], "headers": headers}, client_session_timeout_seconds=60
    ) as tools:
        agent = Agent(
            name="Support desk",
            instructions="File the customer's problem as an issue in their repository.",
            model=filing_model(wish),
            mcp_servers=[tools],
        )
        config = RunConfig(tracing_disabled=True)
        return str((await Runner.run(agent, wish, run_config=config)).final_output)


async def approval_page(customer: str, approval_id: str) -> Response:
    """The customer sees what Connectory would send, and not the model's account of it."""
    approval = await connectory("GET", f"/approvals/{approval_id}", user=customer)
    return page(f"""<pre>{escape(json.dumps(approval["request"], indent=2))}</pre>
        <form method="post" action="/decide">
        <input type="hidden" name="id" value="{escape(approval_id)}">
        <button name="decision" value="approve">Approve</button>
        <button name="decision" value="deny">Deny</button></form>""")


ROUTES = [
    Route("/", home),
    Route("/ask", ask, methods=["POST"]),
    Route("/connected", connected),
    Route("/decide", decide, methods=["POST"]),
]

if __name__ == "__main__":
    # The access log would hold the ids of consents.
    uvicorn.run(Starlette(routes=ROUTES), port=int(sys.argv[1]), access_log=False)
