// The official TypeScript client, given only a URL. It prints each page for the test to open.
import { once } from "node:events";
import { createServer } from "node:http";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const [serverUrl, negotiation, elicitation, toolArguments, personUrl] = process.argv.slice(2);

let steps = 0;
const step = (text) => console.log(`step ${++steps}: ${text}`);

async function waitForPerson(text) {
  step(text);
  await fetch(`${personUrl}/${steps}`);
}

const listener = createServer((_, response) => response.end("Signed in.")).listen(0, "127.0.0.1");
await once(listener, "listening");
const redirectUrl = `http://127.0.0.1:${listener.address().port}/callback`;
const callback = once(listener, "request");

const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "TypeScript client", redirect_uris: [redirectUrl] },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
  redirectToAuthorization: (url) => step(`authorize ${url}`),
};

async function connect() {
  const capabilities = elicitation === "url" ? { elicitation: { url: {} } } : {};
  const client = new Client({ name: "test", version: "1" }, { capabilities, versionNegotiation: { mode: negotiation } });
  if (elicitation === "url") {
    client.setRequestHandler("elicitation/create", ({ params }) => {
      step(`elicited ${params.url}`);
      return { action: "accept" };
    });
  }
  const transport = new StreamableHTTPClientTransport(new URL(serverUrl), { authProvider });
  try {
    await client.connect(transport);
    return client;
  } catch (error) {
    if (!(error instanceof UnauthorizedError) || kept.tokens) throw error;
    const [request] = await callback;
    await transport.finishAuth(new URL(request.url, redirectUrl).searchParams);
    return connect();
  }
}

async function call(client) {
  const result = await client.callTool({ name: "issueCreateIssue", arguments: JSON.parse(toolArguments) });
  if (!result.isError) return result.content[0].text;
  await waitForPerson(`told ${result.structuredContent.error.url}`);
  return call(client);
}

step(`created ${JSON.stringify(JSON.parse(await call(await connect())))}`);
process.exit();
