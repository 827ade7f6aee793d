// A newcomer's way from a fresh server to an approved write at Gitea.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { launch } from "./chromium.mjs";

const given = JSON.parse(process.argv[2]);
const { browser, page, origin, faults, inspect, press } = await launch(given.link);
const shows = (text) => page.getByText(text).first().waitFor();
const copyable = (id) => page.locator(`#${id} code`).textContent();

async function search(words, hit, miss) {
  await page.getByRole("searchbox").fill(words);
  await page.locator("#results").getByText(miss, { exact: true }).waitFor({ state: "detached" });
  await page.locator("#results").getByText(hit, { exact: true }).waitFor();
}

try {
  await inspect();
  await press("Add tool", "link");
  await shows("Sync the public catalog");
  await search("gitea", "Gitea", "Slack");
  await page.getByRole("link", { name: /Gitea/ }).click();
  await shows("By: Connectory");

  await press("Connect", "link");
  assert.equal(await copyable("redirect-uri"), given.redirectUri);
  await page.getByLabel("Base URL").fill(given.apiUrl);
  await page.getByLabel("Client ID").fill(given.clientId);
  await page.getByLabel("Client secret").fill(given.clientSecret);
  await press("Connect");
  await press("Authorise");
  await press("Allow");
  await page.locator("[name=user_name]").fill(given.user);
  await page.locator("[name=password]").fill(given.password);
  await press("Sign In");
  await press("Authorize Application");
  await shows("Credential stored");
  await press("Test the connection");
  await inspect();

  await press("Select actions", "link");
  await page.getByRole("checkbox", { name: /userGetCurrent/ }).check();
  await shows("1 selected");
  await search("create issue", "issueCreateIssue", "userGetCurrent");
  await page.getByRole("checkbox", { name: /issueCreateIssue\b/ }).check();
  await shows("2 selected");
  await page.reload();
  await shows("2 selected");
  assert.equal(await page.getByRole("searchbox").inputValue(), "create issue");
  await shows(/About [\d,]+ tokens/);
  await press("Rules for issueCreateIssue");
  const owner = page.getByRole("group", { name: "owner", exact: true });
  await owner.getByLabel("Rule").selectOption("pin");
  await owner.getByLabel("Value").fill(given.user);
  await inspect();
  await press("Keep these rules");
  await press("Review");
  await page.goBack();
  await page.locator(".ruled").waitFor();

  await press("Review");
  await shows("1 read, 1 write");
  await inspect();
  await press("Add tool");
  const url = await copyable("mcp-url");
  await press("Test");
  await shows("The service answered userGetCurrent");
  await press("Create a key");
  await inspect();

  const headers = { Authorization: `Bearer ${await copyable("new-key")}` };
  const agent = new Client({ name: "journey", version: "1" });
  await agent.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  const { tools } = await agent.listTools();
  assert.deepEqual(tools.map(({ name }) => name), ["userGetCurrent", "issueCreateIssue", "read_reply"]);
  const write = { name: "issueCreateIssue", arguments: { repo: given.repository, body: { title: given.title } } };

  await page.goto(`${origin}/approvals`);
  await shows("Nothing is waiting");
  assert.equal((await agent.callTool(write)).structuredContent.error.code, "approval_required");
  await press("admin asks to run issueCreateIssue", "link");
  await shows(given.title);
  await press("Approve");
  assert.equal(JSON.parse((await agent.callTool(write)).content[0].text).title, given.title);
  await agent.close();

  await press("All approvals", "link");
  await press("Activity", "link");
  await page.getByRole("row", { name: /issueCreateIssue gitea Done/ }).getByRole("link").click();
  await shows(given.title);

  await page.goto(`${origin}/catalog-import`);
  await page.getByLabel("File", { exact: true }).setInputFiles(given.definition);
  await press("Add to the catalog");
  await shows("The catalog is up to date");
  await inspect();

  // Progress shows while the source has yet to answer.
  const source = createServer().listen(0, "127.0.0.1").unref();
  const asked = once(source, "request");
  await once(source, "listening");
  await page.goto(`${origin}/catalog-import`);
  await page.getByLabel("Or its URL").fill(`http://127.0.0.1:${source.address().port}/api.json`);
  await page.getByRole("button", { name: "Add to the catalog" }).click();
  await page.getByRole("progressbar").waitFor();
  (await asked)[1].writeHead(404, { connection: "close" }).end();
  await page.getByRole("alert").waitFor();
  assert.deepEqual(faults, []);
} catch (error) {
  console.error(page.url(), await page.locator("body").innerText());
  throw error;
} finally {
  await browser.close();
}
