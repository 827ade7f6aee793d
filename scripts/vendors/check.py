"""Checks each built-in action against what its vendor published. scripts/check-services runs it."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import descriptions
import graph
import plain_sdks
import recording
import typed_sdks
from calls import Call, running
from descriptions import by_route
from recording import Make, by_sdk

Check = Callable[[Call], Iterator[str]]


def main(binary: str, packages: Path, wanted: list[str]) -> bool:
    google = by_route(descriptions.google())
    javascript = by_route(descriptions.javascript_clients(packages))
    described: dict[str, Check] = {
        **dict.fromkeys(
            ["gmail", "google-calendar", "google-drive", "google-sheets"], google
        ),
        **dict.fromkeys(["outlook", "sharepoint", "teams"], graph.faults),
        **dict.fromkeys(["confluence", "jira", "notion"], javascript),
        "github": by_route(descriptions.github()),
    }
    sdks: dict[str, Callable[[list[str]], dict[str, Make]]] = {
        "databricks": lambda _: typed_sdks.databricks(),
        "docusign": lambda _: typed_sdks.docusign(),
        "hubspot": lambda _: typed_sdks.hubspot(),
        "slack": typed_sdks.slack,
        "stripe": lambda _: typed_sdks.stripe(),
        "dynamics365": lambda _: plain_sdks.dynamics365(),
        "gitlab": lambda _: plain_sdks.gitlab(),
        "pagerduty": plain_sdks.pagerduty,
        "salesforce": lambda _: plain_sdks.salesforce(),
        "servicenow": plain_sdks.servicenow,
        "zendesk": lambda _: plain_sdks.zendesk(),
    }
    with running(binary) as server:
        services = {
            name: list(server.calls(name)) for name in wanted or [*described, *sdks]
        }

    recording.start()
    all_agree = True
    for service, calls in services.items():
        names = [call.action for call in calls]
        if service in described:
            check, covered = described[service], names
        else:
            makers = sdks[service](names)
            check, covered = by_sdk(makers), list(makers)
        faults = {
            call.action: list(check(call)) for call in calls if call.action in covered
        }
        agreeing = sum(not found for found in faults.values())
        lacking = ", ".join(name for name in names if name not in covered)
        print(
            f"{service}: {agreeing} of {len(calls)} agree",
            f"(not in the SDK: {lacking})" if lacking else "",
        )
        for action, found in faults.items():
            for fault in found:
                print(f"  {action}: {fault}")
        all_agree &= agreeing == len(faults)
    return all_agree


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:]))
