"""Takes a language model's place, so that the example needs no account with one."""

import json

from agents.testing import (
    ModelCall,
    ModelStep,
    ScriptedModel,
    assistant_message,
    function_call,
)


def filing_model(wish: str) -> ScriptedModel:
    """Reads `OWNER/REPO: TITLE`, calls the tool once and reports on its result."""
    repository, _, title = wish.partition(": ")
    owner, _, repo = repository.partition("/")
    arguments = {"owner": owner, "repo": repo, "body": {"title": title}}
    call = function_call("issueCreateIssue", arguments, call_id="file")
    return ScriptedModel([[call], ModelStep.respond(_report)])


def _report(call: ModelCall) -> ModelStep:
    result = call.input[-1]["output"][0]["text"]
    try:
        said = f"Filed as {json.loads(result)['user']['login']}."
    except (ValueError, KeyError):
        said = result
    return ModelStep(output=[assistant_message(said)])
