"""Fifty approvals at once, announced to a receiver that takes one post a second."""

import time
from http.server import BaseHTTPRequestHandler, HTTPServer

from .report import row
from .rig import Rig

APPROVALS = 50
PATIENCE_SECONDS = 300


def measure(rig: Rig) -> None:
    taken: dict[str, float] = {}

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            if time.monotonic() - max(taken.values(), default=0) < 1:
                self.send_response(429)
                self.send_header("Retry-After", "1")
            else:
                taken[self.headers["Webhook-Id"]] = time.monotonic()
                self.send_response(204)
            self.end_headers()

        def log_request(self, code: int | str = "", size: int | str = "") -> None:
            pass

    server = rig.start()
    path, key = rig.connect(server)
    receiver = rig.enter_context(HTTPServer(("127.0.0.1", 0), Receiver))
    receiver.timeout = 1
    server.cli("project", "webhook", "set", f"http://127.0.0.1:{receiver.server_port}")
    start = time.monotonic()
    for number in range(APPROVALS):
        server.call(path, key, "write", {"body": {"title": str(number)}})
    while len(taken) < APPROVALS and time.monotonic() < start + PATIENCE_SECONDS:
        receiver.handle_request()
    asked = {approval["id"] for approval in server.rest("/approvals")}
    row(
        "Announced to a receiver that takes one post a second",
        f"{len(asked & taken.keys())} of {APPROVALS}, in {time.monotonic() - start:.0f} s",
    )
