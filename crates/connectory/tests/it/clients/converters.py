"""Passes a server's tools through the converters of google-genai and the OpenAI Agents SDK.

Takes a file with the result of `tools/list`, and prints how many tools both accepted.
"""

import json
import sys
from pathlib import Path

from agents.mcp import MCPServerStreamableHttp, MCPUtil
from google.genai import _mcp_utils
from mcp.types import Tool

# It is never connected: the converter only wants to know where a tool came from.
server = MCPServerStreamableHttp({"url": "http://127.0.0.1/mcp"})
listed = json.loads(Path(sys.argv[1]).read_text())
for declared in listed:
    name, schema = declared["name"], declared["inputSchema"]
    arguments = set(schema["properties"])

    gemini = _mcp_utils.mcp_to_gemini_tool(Tool.model_validate(declared))
    parameters = gemini.function_declarations[0].parameters
    assert set(parameters.properties or {}) == arguments, name

    for strict in (False, True):
        openai = MCPUtil.to_function_tool(Tool.model_validate(declared), server, strict)
        assert set(openai.params_json_schema["properties"]) == arguments, name
print(len(listed))
