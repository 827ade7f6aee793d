// The official TypeScript client reads, and makes a write that waits for approval.

import { setTimeout } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [transport, revision, url, binary] = process.argv.slice(2);
const key = process.env.CONNECTORY_TOKEN;

const client = new Client(
  { name: "connectory-tests", version: "1" },
  {
    capabilities: { elicitation: { url: {} } },
    versionNegotiation: { mode: revision === "2025-11-25" ? "legacy" : "auto" },
  },
);
client.setRequestHandler("elicitation/create", ({ params }) => {
  console.log(`Open: ${params.url}`);
  return { action: "accept" };
});

// On 2025-11-25 the link is an error, and calling again is left to the application.
async function createNote() {
  const result = await client.callTool({ name: "createNote", arguments: { body: { title: "Plan" } } });
  if (!result.isError) return result;
  console.log(`Open: ${result.structuredContent.error.url}`);
  await setTimeout(200);
  return createNote();
}

await client.connect(
  transport === "stdio"
    ? new StdioClientTransport({ command: binary, args: ["mcp", url], env: { CONNECTORY_TOKEN: key } })
    : new StreamableHTTPClientTransport(new URL(url), {
        requestInit: { headers: { Authorization: `Bearer ${key}` } },
      }),
);
console.log(`Revision: ${client.getNegotiatedProtocolVersion()}`);
console.log(`Tools: ${(await client.listTools()).tools.map((tool) => tool.name)}`);
console.log(`Caller: ${(await client.callTool({ name: "whoAmI" })).content[0].text}`);
console.log(`Created: ${(await createNote()).content[0].text}`);
await client.close();
