"""SDKs that pass fields on unchecked. They confirm a call's method, path and wrapping."""

import os
from importlib import import_module
from typing import Any
from unittest.mock import Mock

from calls import GUID, Call
from recording import ADDRESS, URL, Make


def gitlab() -> dict[str, Make]:
    lab = import_module("gitlab").Gitlab(URL)
    project = lab.projects.get(7, lazy=True)
    issue, request = (
        project.issues.get(7, lazy=True),
        project.mergerequests.get(7, lazy=True),
    )
    pipeline = project.pipelines.get(7, lazy=True)

    def listing(manager: Any) -> Make:
        return lambda c: manager.list(query_parameters=c.query)

    def merge(call: Call) -> object:
        # It puts in the query what it has no parameter for, which GitLab reads alike.
        given, call.body = call.body, None
        return request.merge(**given)

    def creating(manager: Any) -> Make:
        return lambda c: manager.create(c.body)

    return {
        "GetCurrentUser": lambda _: lab.auth(),
        "ListProjects": listing(lab.projects),
        "ListMembers": listing(project.members_all),
        "ListFolder": lambda c: project.repository_tree(**c.query),
        "GetFile": lambda c: project.files.raw("7", **c.query),
        "SearchCode": lambda c: project.search(**c.query),
        "ListCommits": listing(project.commits),
        "CommitFiles": creating(project.commits),
        "ListIssues": listing(project.issues),
        "CreateIssue": creating(project.issues),
        "GetIssue": lambda _: project.issues.get(7),
        "UpdateIssue": lambda c: project.issues.update(7, c.body),
        "ListIssueComments": listing(issue.notes),
        "CommentOnIssue": creating(issue.notes),
        "ListMergeRequests": listing(project.mergerequests),
        "CreateMergeRequest": creating(project.mergerequests),
        "GetMergeRequest": lambda _: project.mergerequests.get(7),
        "UpdateMergeRequest": lambda c: project.mergerequests.update(7, c.body),
        "ListMergeRequestThreads": listing(request.discussions),
        "CommentOnMergeRequest": creating(request.notes),
        "ApproveMergeRequest": lambda c: request.approve(**c.body),
        "MergeMergeRequest": merge,
        "ListPipelines": listing(project.pipelines),
        "RunPipeline": creating(project.pipelines),
        "ListJobs": listing(pipeline.jobs),
        "RetryPipeline": lambda _: pipeline.retry(),
        "GetJobLog": lambda _: project.jobs.get(7, lazy=True).trace(),
    }


def salesforce() -> dict[str, Make]:
    sdk = import_module("simple_salesforce")
    session = import_module("requests").Session()
    send = session.request
    # It always writes HTTPS.
    session.request = lambda method, url, **rest: send(
        method, url.replace("https:", "http:"), **rest
    )
    org = sdk.Salesforce(
        instance=ADDRESS, session_id="7", version="62.0", session=session
    )
    table = getattr(org, "7")
    return {
        "Query": lambda _: org.query("7"),
        "QueryMore": lambda _: org.query_more("7"),
        "Search": lambda _: org.search("7"),
        "ListObjects": lambda _: org.describe(),
        "DescribeObject": lambda _: table.describe(),
        "CreateRecord": lambda c: table.create(c.body),
        "GetRecord": lambda c: table.get("7", params=c.query),
        "UpdateRecord": lambda c: table.update("7", c.body),
        "DeleteRecord": lambda _: table.delete("7"),
        "UpsertRecord": lambda c: table.upsert("7/7", c.body),
        "CreateNote": lambda c: org.Note.create(c.body),
        "CreateTask": lambda c: org.Task.create(c.body),
        "AttachFile": lambda c: org.ContentVersion.create(c.body),
        "DownloadFile": lambda _: org.ContentVersion.get_base64("7", "VersionData"),
    }


def servicenow(actions: list[str]) -> dict[str, Make]:
    client = import_module("pysnc").ServiceNowClient(f"https://{ADDRESS}", ("7", "7"))
    # It refuses plain HTTP at first.
    client._ServiceNowClient__instance = URL

    def make(call: Call) -> object:
        _, api, name, *rest = call.path.removeprefix("/api/").split("/")
        record = Mock(table=name, sys_id="7", fields=[])
        record._parameters.return_value, record.serialize.return_value = (
            dict(call.query),
            call.body,
        )
        if api == "table":
            verb = {"GET": "get" if rest else "list"}.get(
                call.method, call.method.lower()
            )
            # On a write it sets the options for the reply itself.
            call.query = call.query if call.method == "GET" else {}
            return getattr(client.table_api, verb)(record, *rest * (verb == "get"))
        if call.method == "POST":
            return client.attachment_api.upload_file("7", "7", "7", b"7")
        return (
            client.attachment_api.get_file("7")
            if rest
            else client.attachment_api.list(record)
        )

    return dict.fromkeys(actions, make)


def zendesk() -> dict[str, Make]:
    os.environ.update(ZENPY_FORCE_SCHEME="http", ZENPY_FORCE_NETLOC=ADDRESS)
    desk = import_module("zenpy").Zenpy(
        subdomain="acme", oauth_token="7", disable_cache=True
    )
    objects = import_module("zenpy.lib.api_objects")

    def ticket(**fields: Any) -> object:
        made = objects.Ticket(
            **{name: it for name, it in fields.items() if name != "requester"}
        )
        if "requester" in fields:
            made.requester = objects.User(**fields["requester"])
        return made

    def routed(make: Make) -> Make:
        """Zenpy writes its own paging and search syntax, so only the route is compared."""

        def without_query(call: Call) -> object:
            call.query = {}
            return make(call)

        return without_query

    makers: dict[str, Make] = {
        "Search": lambda _: desk.search("7"),
        "CreateTicket": lambda c: desk.tickets.create(ticket(**c.body["ticket"])),
        "GetTicket": lambda _: desk.tickets(id=7),
        "UpdateTicket": lambda c: desk.tickets.update(ticket(id=7, **c.body["ticket"])),
        "CommentOnTicket": lambda c: desk.tickets.update(
            ticket(id=7, **c.body["ticket"])
        ),
        "ListComments": lambda _: desk.tickets.comments(7),
        "UploadFile": lambda _: desk.attachments.upload(__file__),
        "ListTicketFields": lambda _: desk.ticket_fields(),
        "ListViews": lambda _: desk.views(),
        "ListViewTickets": lambda _: desk.views.tickets(7),
        "GetCurrentUser": lambda _: desk.users.me(),
        "GetUser": lambda _: desk.users(id=7),
        "SearchUsers": lambda _: desk.users.search("7"),
        "ListUserTickets": lambda _: desk.users.requested(7),
        "GetOrganization": lambda _: desk.organizations(id=7),
        "ListGroups": lambda _: desk.groups(),
        "SearchArticles": lambda _: desk.help_center.articles.search(query="7"),
        "GetArticle": lambda _: desk.help_center.articles(id=7),
    }
    return {name: routed(make) for name, make in makers.items()}


def pagerduty(actions: list[str]) -> dict[str, Make]:
    client = import_module("pagerduty").RestApiV2Client(
        "7", base_url=f"https://{ADDRESS}"
    )
    # It refuses plain HTTP at first.
    client._url = URL

    def make(call: Call) -> object:
        # It refuses a path that is not in its copy of PagerDuty's description.
        wrapper, _ = client.entity_wrappers(
            call.method, client.canonical_path(call.path)
        )
        body = {wrapper: call.body.get(wrapper)} if wrapper and call.body else call.body
        query = {
            name.removesuffix("[]"): [it] if name.endswith("[]") else it
            for name, it in call.query.items()
        }
        return client.request(call.method, call.path, params=query, json=body)

    return dict.fromkeys(actions, make)


def dynamics365() -> dict[str, Make]:
    auth = Mock(**{"_acquire_token.return_value.access_token": "7"})
    odata = import_module("PowerPlatform.Dataverse.data._odata")
    client = odata._ODataClient(auth, URL)
    client._entity_set_from_schema_name = lambda table: table
    client._convert_labels_to_ints = lambda _, row: row
    seven = ["7"]
    return {
        "ListTables": lambda c: client._list_tables(
            select=c.query.pop("$filter") and c.query["$select"].split(",")
        ),
        "ListRows": lambda c: (
            c.query.pop("$skiptoken")
            and client._get_multiple("7", seven, "7", seven, 7, seven, count=True)
        ),
        "GetRow": lambda _: client._get("7", GUID, select=seven, expand=seven),
        "CreateRow": lambda c: (
            c.query.pop("$select") and client._create("7", "7", c.body)
        ),
        "UpdateRow": lambda c: client._update("7", GUID, c.body),
        "DeleteRow": lambda _: client._delete("7", GUID),
    }
