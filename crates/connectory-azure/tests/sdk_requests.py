"""Prints, as JSON, the requests that Microsoft's SDKs send to a loopback recorder.

Usage: sdk_requests.py START END, the two ends of the window for metrics and the activity log.
"""

import json
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from azure.core.credentials import AccessToken
from azure.core.pipeline.policies import SansIOHTTPPolicy
from azure.mgmt.compute import ComputeManagementClient
from azure.mgmt.containerinstance import ContainerInstanceManagementClient
from azure.mgmt.monitor import MonitorManagementClient
from azure.mgmt.resource.resources import ResourceManagementClient
from azure.mgmt.resource.resources.models import Tags, TagsPatchResource
from azure.mgmt.resource.subscriptions import SubscriptionClient
from azure.mgmt.web import WebSiteManagementClient

SUBSCRIPTION = "00000000-0000-0000-0000-000000000000"
GROUP = f"subscriptions/{SUBSCRIPTION}/resourceGroups/shop"
VM = f"{GROUP}/providers/Microsoft.Compute/virtualMachines/web1"
SELECT = (
    "eventTimestamp,operationName,eventName,status,subStatus,level,caller,"
    "resourceId,resourceGroupName,correlationId,description"
)

recorded: list[dict[str, str]] = []


class Recorder(BaseHTTPRequestHandler):
    def record(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        recorded.append(
            {"method": self.command, "target": self.path, "body": body.decode()}
        )
        is_container_restart = "containerGroups" in self.path
        reply = b"" if self.command == "POST" else b'{"value": []}'
        self.send_response(204 if is_container_restart else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PATCH = record

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the output to the JSON."""


class UnusedCredential:
    def get_token(self, *scopes: str, **options: object) -> AccessToken:
        raise AssertionError("the recorder needs no token")


def calls(base_url: str, start: str, end: str) -> dict[str, Callable[[], object]]:
    options: dict[str, Any] = {
        "credential": UnusedCredential(),
        "base_url": base_url,
        "authentication_policy": SansIOHTTPPolicy(),
        "use_env_settings": False,
    }
    subscriptions = SubscriptionClient(**options).subscriptions
    options["subscription_id"] = SUBSCRIPTION
    arm = ResourceManagementClient(**options)
    monitor = MonitorManagementClient(**options)
    machines = ComputeManagementClient(**options).virtual_machines
    sites = WebSiteManagementClient(**options).web_apps
    containers = ContainerInstanceManagementClient(**options).container_groups
    merge = TagsPatchResource(
        operation="Merge", properties=Tags(tags={"owner": "pay ments"})
    )
    window = f"eventTimestamp ge '{start}' and eventTimestamp le '{end}'"
    return {
        "subscriptions": lambda: list(subscriptions.list()),
        "groups": lambda: list(
            arm.resource_groups.list(filter="tagName eq 'env'", top=6)
        ),
        "resources": lambda: list(arm.resources.list()),
        "group resources": lambda: list(
            arm.resources.list_by_resource_group(
                "shöp(1)", filter="resourceType eq 'Microsoft.Web/sites'"
            )
        ),
        "provider": lambda: arm.providers.get("Microsoft.Compute"),
        "resource": lambda: arm.resources.get_by_id(VM, api_version="2024-11-01"),
        "metrics": lambda: monitor.metrics.list(
            VM,
            timespan=f"{start}/{end}",
            interval="PT5M",
            metricnames="Percentage CPU,Disk Read Operations/Sec",
            aggregation="average,maximum",
            auto_adjust_timegrain=True,
        ),
        "metric definitions": lambda: list(monitor.metric_definitions.list(VM)),
        "activity": lambda: list(
            monitor.activity_logs.list(
                f"{window} and resourceUri eq '/{VM}'", select=SELECT
            )
        ),
        "current tags": lambda: arm.tags.get_at_scope(VM),
        "tag": lambda: arm.tags.begin_update_at_scope(VM, merge, polling=False),
        "restart machine": lambda: machines.begin_restart(
            "shop", "web1", polling=False
        ),
        "restart site": lambda: sites.restart("shop", "store"),
        "restart containers": lambda: containers.begin_restart(
            "shop", "jobs", polling=False
        ),
    }


def main() -> None:
    start, end = sys.argv[1:]
    server = HTTPServer(("127.0.0.1", 0), Recorder)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    requests = {}
    for name, call in calls(
        f"http://127.0.0.1:{server.server_port}", start, end
    ).items():
        call()
        (requests[name],) = recorded
        recorded.clear()
    json.dump(requests, sys.stdout)


if __name__ == "__main__":
    main()
