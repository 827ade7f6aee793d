"""Azure's two largest replies, through MCP."""

import json
import time

from .report import row
from .rig import Rig

GROUP = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop"
CALLS = 20


def measure(rig: Rig) -> None:
    server = rig.start()
    auth = {
        "kind": "client_credentials",
        "client_id": "bench",
        "client_secret": "0123456789abcdef",
        "token_url": f"{rig.upstream.url}/token",
    }
    path = server.connect(
        "azure",
        connector="azure",
        base_url=rig.upstream.url,
        settings={"tenant": "example.onmicrosoft.com"},
        auth=auth,
        actions=["azure_*"],
    )
    key = server.agent_key()
    metrics = {
        "resourceId": f"{GROUP}/providers/Microsoft.Compute/virtualMachines/web1",
        "metricNames": ["Percentage CPU"],
        "timespanHours": 720,
    }
    logs = {
        "workspaceId": f"{GROUP}/providers/Microsoft.OperationalInsights/workspaces/logs",
        "query": "AppRequests",
        "timespanHours": 24,
    }
    for what, tool, arguments, reply in (
        ("43,200 points of a metric", "azure_get_metrics", metrics, _metrics()),
        ("A log reply", "azure_query_logs", logs, _logs()),
    ):
        (rig.directory / "azure").write_text(reply)
        cpu = server.cpu_seconds()
        for _ in range(CALLS):
            result = server.call(path, key, tool, arguments)
            assert not result["isError"], result
        taken, size = (server.cpu_seconds() - cpu) / CALLS * 1000, len(reply) / 1e6
        row(
            f"{what}, {size:.1f} MB",
            f"{taken / size * 10:.0f} ms of CPU per 10 MB;"
            f" {server.megabytes('VmHWM'):.0f} MB of memory at the most",
        )


def _metrics() -> str:
    points = [
        {
            "timeStamp": time.strftime(
                "%FT%TZ", time.gmtime(time.time() - minute * 60)
            ),
            "average": minute % 100 + 0.6875,
        }
        for minute in range(43_200, 0, -1)
    ]
    metric = {"name": {"value": "Percentage CPU"}, "timeseries": [{"data": points}]}
    return json.dumps({"interval": "PT1M", "value": [metric]}, separators=(",", ":"))


def _logs() -> str:
    line = ["2026-01-01T00:00:00Z", "web1", 503, 0.25, None, 'GET /cart said "busy"']
    table = {"name": "PrimaryResult", "columns": [], "rows": [line] * 700_000}
    return json.dumps({"tables": [table]}, separators=(",", ":"))
