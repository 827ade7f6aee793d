"""SDKs that declare each parameter, and so refuse or drop one that the service does not have."""

import dataclasses
import enum
import inspect
import json
import re
import typing
from importlib import import_module
from operator import attrgetter
from typing import Any
from unittest.mock import patch

from calls import Call
from recording import URL, Make


def snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])([A-Z])", r"_\1", name).lower()


def typed(value: Any, hint: Any) -> Any:
    """A value from the wire as an SDK's type holds it, without the fields that the type lacks."""
    options = [it for it in typing.get_args(hint) if it is not type(None)]
    if typing.is_typeddict(hint):
        known = typing.get_type_hints(hint)
        names = {name: name if name in known else snake(name) for name in value}
        return {
            to: typed(value[name], known[to])
            for name, to in names.items()
            if to in known
        }
    if typing.get_origin(hint) is typing.Literal and value not in options:
        return None
    if typing.get_origin(hint) is typing.Union:
        is_nested = isinstance(value, dict | list)
        fitting = [
            it
            for it in options
            if (typing.get_origin(it) is not typing.Literal and it is not str)
            == is_nested
        ]
        return typed(value, (fitting or options)[0])
    if isinstance(value, list) and options:
        return [typed(item, options[0]) for item in value]
    if isinstance(hint, enum.EnumMeta):
        return hint(value)
    return hint.from_dict(value) if dataclasses.is_dataclass(hint) else value  # type: ignore[union-attr]


def methods(client: Any, table: str) -> dict[str, Any]:
    """`table` has `Action=dotted.method` for each action."""
    return {
        name: attrgetter(path)(client)
        for name, path in re.findall(r"(\w+)=(\S+)", table)
    }


def by_keywords(method: Any, **unset: Any) -> Make:
    """Passes the call's query and body by name, and its path's values for what else is required."""

    def make(call: Call) -> object:
        given = unset | {
            snake(name): value
            for name, value in (call.query | (call.body or {})).items()
        }
        hints = typing.get_type_hints(method)
        keywords = {name: typed(value, hints[name]) for name, value in given.items()}
        for name, parameter in inspect.signature(method).parameters.items():
            if (
                parameter.default is parameter.empty
                and parameter.kind is not parameter.VAR_KEYWORD
            ):
                is_type = name.endswith("object_type")
                keywords.setdefault(
                    name,
                    call.arguments.get("objectType", call.path.split("/")[-1])
                    if is_type
                    else "7",
                )
        return method(**keywords)

    return make


def databricks() -> dict[str, Make]:
    sdk = import_module("databricks.sdk")
    # Making a client would ask the workspace about itself.
    with patch.object(
        import_module("databricks.sdk.config").Config, "_resolve_host_metadata"
    ):
        client = sdk.WorkspaceClient(host=URL, token="7")
    table = """ListWarehouses=warehouses.list RunSql=statement_execution.execute_statement
        GetSqlResult=statement_execution.get_statement CancelSql=statement_execution.cancel_execution
        GetSqlRows=statement_execution.get_statement_result_chunk_n ListCatalogs=catalogs.list
        ListSchemas=schemas.list ListTables=tables.list GetTable=tables.get ListJobs=jobs.list
        GetJob=jobs.get RunJob=jobs.run_now ListRuns=jobs.list_runs GetRun=jobs.get_run
        GetTaskOutput=jobs.get_run_output RepairRun=jobs.repair_run CancelRun=jobs.cancel_run"""
    return {
        name: by_keywords(method) for name, method in methods(client, table).items()
    }


def hubspot() -> dict[str, Make]:
    client = import_module("hubspot_sdk").HubSpot(access_token="7", base_url=URL)
    objects = """SearchRecords=search ListRecords=list CreateRecord=create GetRecord=get
        UpdateRecord=update DeleteRecord=delete GetRecords=batch.get CreateNote=create CreateTask=create"""
    others = """GetAccount=account.get ListAssociations=crm.associations.list
        AssociateRecords=crm.associations.create ListProperties=crm.properties.list
        GetProperty=crm.properties.get ListPipelines=crm.pipelines.list ListOwners=crm.owners.list"""
    found = methods(client.crm.objects.generic_objects, objects) | methods(
        client, others
    )
    return {name: by_keywords(method) for name, method in found.items()}


def slack(actions: list[str]) -> dict[str, Make]:
    client = import_module("slack_sdk").WebClient("7", base_url=f"{URL}/api/")

    def make(call: Call) -> object:
        method = getattr(client, call.path.removeprefix("/api/").replace(".", "_"))
        known = inspect.signature(method).parameters
        given = call.query | (call.body or {})
        if unknown := set(given) - set(known):
            raise TypeError(f"unknown parameters: {unknown}")
        if "files" in given:
            given["files"] = json.loads(given["files"])
        # Slack reads a query, a form and JSON alike, under GET and POST.
        call.method, call.query, call.body = "", {}, None
        return method(**given)

    return dict.fromkeys(
        [it for it in actions if it not in ("DownloadFile", "UploadFileContent")], make
    )


def stripe() -> dict[str, Make]:
    sdk = import_module("stripe")
    table = """ListCustomers=customers.list CreateCustomer=customers.create
        SearchCustomers=customers.search GetCustomer=customers.retrieve UpdateCustomer=customers.update
        ListPayments=payment_intents.list SearchPayments=payment_intents.search
        GetPayment=payment_intents.retrieve ListRefunds=refunds.list CreateRefund=refunds.create
        ListDisputes=disputes.list GetBalance=balance.retrieve ListInvoices=invoices.list
        CreateInvoice=invoices.create GetInvoice=invoices.retrieve AddInvoiceItem=invoice_items.create
        FinalizeInvoice=invoices.finalize_invoice SendInvoice=invoices.send_invoice
        VoidInvoice=invoices.void_invoice ListProducts=products.list ListPrices=prices.list
        ListSubscriptions=subscriptions.list CreateSubscription=subscriptions.create
        GetSubscription=subscriptions.retrieve UpdateSubscription=subscriptions.update
        CancelSubscription=subscriptions.cancel"""

    def maker(method: Any) -> Make:
        def make(call: Call) -> object:
            nested: dict[str, Any] = {}
            for name, value in (call.query | (call.body or {})).items():
                *steps, last = re.findall(r"\w+", name)
                place = nested
                for step in steps:
                    place = place.setdefault(step, {})
                place[last] = value
            nested = {
                name: list(it.values()) if name in ("items", "expand") else it
                for name, it in nested.items()
            }
            parameters = inspect.signature(method).parameters
            name = re.findall(r"\w+Params", str(parameters["params"].annotation))[0]
            hint = getattr(import_module("stripe.params"), name)
            return method(*["7"] * (len(parameters) - 2), params=typed(nested, hint))

        return make

    return {
        name: maker(it)
        for name, it in methods(
            sdk.StripeClient("7", base_addresses={"api": URL}).v1, table
        ).items()
    }


def docusign() -> dict[str, Make]:
    sdk = import_module("docusign_esign")
    client = sdk.ApiClient(host=f"{URL}/restapi")
    envelopes = """ListEnvelopes=list_status_changes SendEnvelope=create_envelope
        SendFromTemplate=create_envelope GetEnvelope=get_envelope SendDraft=update RemindSigners=update
        VoidEnvelope=update ListRecipients=list_recipients CorrectSigner=update_recipients
        GetFormData=get_form_data ListAuditEvents=list_audit_events ListDocuments=list_documents
        DownloadDocument=get_document"""
    found = methods(sdk.EnvelopesApi(client), envelopes)
    found |= methods(
        sdk.TemplatesApi(client), "ListTemplates=list_templates GetTemplate=get"
    )
    bodies = {
        "create_envelope": "EnvelopeDefinition",
        "update": "Envelope",
        "update_recipients": "Recipients",
    }

    def make(call: Call) -> object:
        method, keywords = found[call.action], dict[str, Any](call.query)
        if model := bodies.get(method.__name__):
            keywords[snake(model)] = client._ApiClient__deserialize(call.body, model)
        ids = [it for it in call.path.split("/") if it == "7"]
        return method(*ids, **keywords)

    return dict.fromkeys(found, make)
