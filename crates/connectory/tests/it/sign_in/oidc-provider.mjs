// An OpenID provider whose logins are e-mail addresses. Only ann is in a group.
import Provider from "oidc-provider";

const [issuer, redirectUri] = process.argv.slice(2);

const provider = new Provider(issuer, {
  clients: [{ client_id: "connectory", client_secret: "a secret: 100%", redirect_uris: [redirectUri] }],
  claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: sub, email_verified: true, groups: sub.startsWith("ann@") ? ["leads"] : [] }),
  }),
});

provider.listen(Number(new URL(issuer).port), "127.0.0.1", () => console.log("listening"));
