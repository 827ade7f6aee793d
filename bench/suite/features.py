"""Each way of calling a tool, beside the plain call in the same run."""

import base64
import hashlib
import json
import os
import subprocess
from dataclasses import replace
from urllib.parse import parse_qs, urlencode, urlsplit

from .api import ARGUMENTS, REPLIES
from .databases import start_on_postgres
from .load import Load, interleave, post
from .process import LOAD_CORE
from .report import milliseconds, row
from .rig import Rig
from .server import BINARY, Server, message, tool_call

PLAIN = "A key and a shared grant"


def reads(rig: Rig) -> None:
    server = rig.start()
    path, key = rig.connect(server)
    secure = server.connect("tls", **rig.document(base_url=rig.upstream.tls_url))
    http2 = server.connect("http2", **rig.document(base_url=rig.upstream.http2_url))
    inner = {"name": "bench_small", "arguments": ARGUMENTS}
    rest = "/api/v1/projects/default/servers/bench/tools/small/call"
    loads = {
        PLAIN: rig.calls(server, path, key),
        "An OAuth access token": rig.calls(server, path, _access_token(server, path)),
        "A user's own grant": rig.calls(server, _per_user(rig, server), key),
        "A TLS upstream": rig.calls(server, secure, key),
        "An HTTP/2 upstream, with TLS": rig.calls(server, http2, key),
        "A toolbox": rig.calls(
            server, server.bundle("all", ["bench"], False), key, "bench_small"
        ),
        "`call_tool`": rig.calls(
            server, server.bundle("searched", ["bench"], True), key, "call_tool", inner
        ),
        "A remote MCP server": rig.calls(server, _remote(rig, server), key),
        "The REST API": Load(server, [post(rest, key, ARGUMENTS)], rig.upstream),
    }
    results = interleave(loads)
    for name, result in results.items():
        share = results[PLAIN].cpu_micros / result.cpu_micros
        row(name, f"{result.cpu_micros:.1f} µs, {share:.0%} of the plain call's rate")

    selecting = [{"name": "huge", "select": ["id", "title", "user.login"]}]
    trimmed = server.connect(
        "trimmed", **rig.document(actions=selecting, max_reply_bytes=1 << 20)
    )
    cost = rig.calls(server, trimmed, key, "huge").run().cpu_micros
    row(
        "`select` on a 1 MB reply, the whole call",
        f"{len(REPLIES['huge']) / cost:.0f} MB/s",
    )
    _stdio(server, path, key)


def writes(rig: Rig) -> None:
    server = rig.start()
    ungated, key = _report_writes(rig, "SQLite", server)
    _report_writes(rig, "PostgreSQL", start_on_postgres(rig))
    for size in (1, 10):
        file = {
            "filename": "a.bin",
            "base64": base64.b64encode(os.urandom(size << 20)).decode(),
        }
        upload = rig.calls(server, ungated, key, "upload", {"body": {"file": file}})
        cost = replace(upload, connections=1).run().cpu_micros
        row(f"Uploading {size} MB", f"{cost / 1000:.1f} ms of CPU")


def _report_writes(rig: Rig, store: str, server: Server) -> tuple[str, str]:
    """Gives the path of the ungated connection, and an agent's key."""
    _, key = rig.connect(server)
    ungated = server.connect("ungated", **rig.document(require_approval="never"))
    many = rig.calls(server, ungated, key, "write", {"body": {"title": "Hello"}})
    results = interleave({"one": replace(many, connections=1), "many": many}, 3)
    one, batched = results["one"].per_second, results["many"].per_second
    row(f"Ungated writes on {store}, one at a time", f"{one:,.0f} a second")
    row(
        f"Ungated writes on {store}, 32 at a time",
        f"{batched:,.0f} a second, {batched / one:.1f} times that",
    )
    return ungated, key


def _per_user(rig: Rig, server: Server) -> str:
    document = rig.document(secrets={}, auth={"kind": "bearer", "per_user": True})
    path = server.connect("personal", **document)
    link = server.rest("/projects/default/connections/personal/consent-links", {})[
        "url"
    ]
    server.submit(link, server.sign_in(), token="0123456789abcdef0123456789abcdef")
    return path


def _remote(rig: Rig, server: Server) -> str:
    remote = rig.start("remote", [LOAD_CORE])
    path, key = rig.connect(remote)
    actions = [{"name": "small", "effect": "read"}]
    return server.connect(
        "remote",
        connector="mcp",
        base_url=remote.url + path,
        secrets={"token": key},
        actions=actions,
    )


def _access_token(server: Server, path: str) -> str:
    metadata = json.loads(
        server.send("GET", "/.well-known/oauth-authorization-server")[1]
    )
    endpoint = {
        name: str(url).removeprefix(server.url) for name, url in metadata.items()
    }
    redirect, verifier = "http://127.0.0.1:1/back", "v" * 43
    wanted = {"redirect_uris": [redirect], "token_endpoint_auth_method": "none"}
    client_id = json.loads(server.post(endpoint["registration_endpoint"], wanted))[
        "client_id"
    ]
    common = {
        "client_id": client_id,
        "redirect_uri": redirect,
        "resource": server.url + path,
    }
    challenge = base64.urlsafe_b64encode(
        hashlib.sha256(verifier.encode()).digest()
    ).rstrip(b"=")
    asked = common | {
        "response_type": "code",
        "code_challenge": challenge.decode(),
        "code_challenge_method": "S256",
    }
    back = server.submit(
        f"{endpoint['authorization_endpoint']}?{urlencode(asked)}", server.sign_in()
    )
    code = parse_qs(urlsplit(back).query)["code"][0]
    form = common | {
        "grant_type": "authorization_code",
        "code": code,
        "code_verifier": verifier,
    }
    kind = {"Content-Type": "application/x-www-form-urlencoded"}
    tokens = server.send("POST", endpoint["token_endpoint"], urlencode(form), **kind)[1]
    return str(json.loads(tokens)["access_token"])


def _stdio(server: Server, path: str, key: str) -> None:
    environment = {"CONNECTORY_URL": server.url, "CONNECTORY_TOKEN": key}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [BINARY, "mcp", "bench"], stdin=pipe, stdout=pipe, env=environment
    ) as it:

        def ask(request: object) -> None:
            assert it.stdin and it.stdout
            it.stdin.write(json.dumps(request).encode() + b"\n")
            it.stdin.flush()
            assert b'"result"' in it.stdout.readline()

        ask(
            message("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}})
        )
        bridged = milliseconds(lambda: ask(tool_call("small", ARGUMENTS)), 1001)
    direct = milliseconds(lambda: server.call(path, key, "small", ARGUMENTS), 1001)
    row(
        "A call through the stdio bridge",
        f"{bridged:.2f} ms, against {direct:.2f} ms over HTTP",
    )
