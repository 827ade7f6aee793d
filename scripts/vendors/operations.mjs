// Prints the operations of JavaScript clients: each one's method, URL, query and body. jira.js and
// confluence.js are generated from Atlassian's descriptions, and have schemas too.

/** @param {string} name */
const load = (name) => import(name);
const { z } = await load("zod");

/** @param {unknown} schema */
const described = (schema) =>
  schema ? z.toJSONSchema(schema, { unrepresentable: "any", io: "input", reused: "ref" }) : {};

/** Each parameter stands for itself, so a request shows where it goes. */
const holes = new Proxy(
  { attachments: { filename: "", content: "", file: "" } },
  { get: (known, key) => Reflect.get(known, key) ?? Object(`{${String(key)}}`) },
);

/** @param {string} folder */
async function atlassian(folder) {
  const dist = new URL(`node_modules/${folder}/`, import.meta.url);
  const functions = await load(`${dist}api/index.js`);
  const parameters = await load(`${dist}parameters/index.js`);
  /** @type {object[]} */
  const found = [];
  for (const [name, call] of Object.entries(functions)) {
    const schema = parameters[`${name[0].toUpperCase()}${name.slice(1)}Schema`];
    /** @param {{method: string, url: string, searchParams?: object, body?: unknown, schema?: unknown}} request */
    const sendRequest = ({ method, url, searchParams = {}, body, schema: reply }) =>
      found.push({
        method,
        url: `acme.atlassian.net${url}`,
        searchParams,
        body,
        parameters: described(schema),
        reply: described(reply),
      });
    await call({ sendRequest }, holes).catch(() => {});
  }
  return found;
}

async function notion() {
  const endpoints = await load("@notionhq/client/build/src/api-endpoints.js");
  /** @param {string[]} names */
  const named = (names) => Object.fromEntries(names.map((name) => [name, name]));
  return Object.values(endpoints.default).map(({ method, path, queryParams, bodyParams }) => ({
    method: method.toUpperCase(),
    url: `api.notion.com/v1/${path(holes)}`,
    searchParams: named(queryParams),
    body: named(bodyParams),
    parameters: {},
    reply: {},
  }));
}

const folders = ["jira.js/dist/cloud", "confluence.js/dist/v1", "confluence.js/dist/v2"];
console.log(JSON.stringify((await Promise.all([...folders.map(atlassian), notion()])).flat()));
