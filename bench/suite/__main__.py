"""Runs the sections that are named, or all but the long ones."""

import os
import sys
from collections.abc import Callable

from . import (
    approvals,
    apps,
    azure,
    bounds,
    calls,
    catalog,
    databases,
    features,
    files,
    history,
    host,
    limits,
    scale,
    toolboxes,
    webhook,
)
from .process import LOAD_CORE, LOG
from .rig import Rig

Section = Callable[[Rig], None]

USUAL: dict[str, Section] = {
    "calls": calls.against_nginx,
    "latency": calls.latency,
    "features": features.reads,
    "writes": features.writes,
    "approvals": approvals.measure,
    "waiting": limits.waiting,
    "catalog": catalog.measure,
    "toolboxes": toolboxes.measure,
    "apps": apps.measure,
    "azure": azure.measure,
    "databases": databases.measure,
    "host": host.measure,
    "files": files.measure,
    "history": history.measure,
}
LONG: dict[str, Section] = {
    "webhook": webhook.measure,
    "largest": bounds.largest_calls,
    "crowds": bounds.crowds,
    "memory": limits.ten_minutes,
    "scale": scale.measure,
}


def main() -> None:
    sections = USUAL | LONG
    names = sys.argv[1:] or list(USUAL)
    if unknown := [name for name in names if name not in sections]:
        sys.exit(f"Unknown section {unknown[0]}. They are: {', '.join(sections)}.")
    os.sched_setaffinity(0, {LOAD_CORE})
    LOG.parent.mkdir(exist_ok=True)
    LOG.write_text("")
    for name in names:
        print(f"\n## {name}\n\n| What | Result |\n|---|---|", flush=True)
        with Rig() as rig:
            sections[name](rig)


main()
