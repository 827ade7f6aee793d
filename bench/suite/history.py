"""A million audit records and approvals, through the API and the portal."""

import time
from functools import partial

from . import audit
from .catalog import ARCHIVE
from .process import BOTH_CORES
from .report import milliseconds, row, timed
from .rig import Rig, vendor

MILLION = 1_000_000
#: `~` is the project, and `ID` an approval.
PAGES = [
    "/",
    "/catalog",
    "/catalog?q=mail",
    "/catalog/github-all",
    "/catalog-import",
    "~/connect/github-all",
    "~/connections/git",
    "~/connections/git/edit",
    "~/connections/git/check",
    "~/connections/git/actions",
    "~/connections/git/actions?q=issue",
    "~/connections/git/update",
    "~/servers/bench/try?tool=small",
    "~/servers/all/try?tool=bench_small",
    "~/new-toolbox",
    "~/toolboxes/all",
    "~/toolboxes/all/edit",
    "~/toolboxes/all/diff",
    "/approvals",
    "/approvals?history=on",
    "/approvals/ID",
    "~/activity",
    "~/activity?days=30",
    "~/activity?outcome=not_found",
    "/account",
    "~/members",
    "/settings/projects",
    "/settings/users",
    "/settings/oauth-apps",
]


def measure(rig: Rig) -> None:
    server = rig.start(cores=BOTH_CORES)
    path, key = rig.connect(server)
    server.cli("catalog", "add", ARCHIVE)
    server.add_connector("github-all", vendor("github"))
    server.connect(
        "git", **rig.document(connector="github-all", auth={"kind": "bearer"})
    )
    server.bundle("all", ["bench", "git"], True)
    server.call(path, key, "write", {"body": {"title": "Hello"}})
    audit.fill(server, MILLION, rig.calls(server, path, key))
    server.sql(f"""
        {_numbers(MILLION)}
        INSERT INTO approvals (id, project, connection_id, user_name, fingerprint, terms, state,
                               created_at, expires_at, outcome, call)
        SELECT n, project, connection_id, user_name, n, terms, IIF(n > 50, 'used', state),
               created_at, expires_at, IIF(n > 50, 'ok', NULL), call
        FROM numbers, approvals WHERE serial = 1""")

    yesterday = time.strftime("%FT%TZ", time.gmtime(time.time() - 86400))
    for query in (
        "/audit?project=default",
        "/audit?project=default&user=nobody",
        "/audit?project=default&user=user5&action=tool7",
        "/audit?outcome=timeout&target=c3",
        f"/audit?until={yesterday}",
        "/approvals",
        "/approvals?history=true&project=default",
    ):
        timed(
            f"`GET {query.replace(yesterday, 'YESTERDAY')}`",
            partial(server.rest, query),
            11,
        )

    cookie, approval = server.sign_in(), server.rest("/approvals")[0]["id"]
    for page in PAGES:
        at = page.replace("~", "/projects/default").replace("ID", approval)
        opened = partial(server.send, "GET", at, Cookie=cookie)
        size = len(opened()[1].encode()) / 1000
        row(f"The page `{page}`", f"{milliseconds(opened, 11):.1f} ms, {size:.0f} KB")


def _numbers(count: int) -> str:
    more = f"SELECT n + 1 FROM numbers WHERE n < {count}"
    return f"WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL {more})"
