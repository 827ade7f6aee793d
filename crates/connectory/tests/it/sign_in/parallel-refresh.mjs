// Both official TypeScript clients make calls side by side with an access token that has ended.
import * as current from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [edition, serverUrl, clientId, firstTokens] = process.argv.slice(2);
const sdk = edition === "client" ? current : { Client, StreamableHTTPClientTransport };

let tokens = JSON.parse(firstTokens);
const authProvider = {
  redirectUrl: "http://127.0.0.1:1/back",
  clientMetadata: { redirect_uris: ["http://127.0.0.1:1/back"] },
  clientInformation: () => ({ client_id: clientId }),
  tokens: () => tokens,
  saveTokens: (fresh) => void (tokens = fresh),
  saveCodeVerifier() {},
  redirectToAuthorization() {
    throw new Error("the user was signed out");
  },
};

const client = new sdk.Client({ name: "test", version: "1" });
await client.connect(new sdk.StreamableHTTPClientTransport(new URL(serverUrl), { authProvider }));

let answered = 0;
for (let round = 0; round < 3; round++) {
  const body = new URLSearchParams({ client_id: clientId, token: tokens.access_token });
  await fetch(new URL("/oauth/revoke", serverUrl), { method: "POST", body });
  const results = await Promise.all([1, 2].map(() => client.callTool({ name: "list", arguments: {} })));
  answered += results.filter((result) => !result.isError).length;
}
console.log(`Answered: ${answered}`);
process.exit();
