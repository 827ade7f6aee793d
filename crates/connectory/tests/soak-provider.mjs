// `oidc-provider`, which destroys a grant whose refresh token is used twice, and an API that takes
// its tokens. Opening its sign-in page with `?user=NAME` signs in and consents.
//
//   node soak-provider.mjs PORT REDIRECT_URI CLIENT_SECRET

import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

import Provider from "oidc-provider";

const [port, redirectUri, clientSecret] = process.argv.slice(2);
const TOKEN_SECONDS = 3;
// As from across a network, so that restarts and kills find requests in flight.
const LATENCY_MS = 40;

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    {
      client_id: "connectory",
      client_secret: clientSecret,
      redirect_uris: [redirectUri],
      grant_types: ["authorization_code", "refresh_token"],
    },
  ],
  clockTolerance: 0,
  expiresWithSession: () => false,
  features: { devInteractions: { enabled: false } },
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  issueRefreshToken: () => true,
  rotateRefreshToken: true,
  routes: { authorization: "/authorize" },
  ttl: { AccessToken: TOKEN_SECONDS },
});

const report = { refreshes: 0, writes: [] };
let awaitingRefresh = [];

provider.on("grant.success", (context) => {
  if (context.oidc.params.grant_type !== "refresh_token") return;
  report.refreshes += 1;
  for (const tell of awaitingRefresh) tell({});
  awaitingRefresh = [];
});
provider.use(async (_, next) => {
  await next();
  await sleep(LATENCY_MS);
});

async function consent(request, response) {
  const accountId = new URL(request.url, provider.issuer).searchParams.get("user");
  if (!accountId) return response.end();
  const grant = new provider.Grant({ accountId, clientId: "connectory" });
  grant.addOIDCScope("openid");
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

async function serveApi(request) {
  const token = await provider.AccessToken.find(request.headers.authorization?.slice(7));
  if (!token) return undefined;
  if (request.method === "POST") {
    report.writes.push({ id: (await json(request)).id, user: token.accountId });
    await sleep(LATENCY_MS);
  }
  return { user: token.accountId };
}

const serveOauth = provider.callback();
const server = createServer(async (request, response) => {
  const answer = (body) =>
    response
      .writeHead(body ? 200 : 401, { "content-type": "application/json" })
      .end(JSON.stringify(body ?? {}));
  if (request.url.startsWith("/api/")) answer(await serveApi(request).catch(() => undefined));
  else if (request.url.startsWith("/interaction/")) await consent(request, response);
  else if (request.url === "/report") answer(report);
  else if (request.url === "/next-refresh") awaitingRefresh.push(answer);
  else await serveOauth(request, response);
});
server.listen(Number(port), "127.0.0.1", () => console.log("listening"));
