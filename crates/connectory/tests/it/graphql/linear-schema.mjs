// Prints Linear's schema as SDL. Its npm package has the schema only as the TypeScript types that
// were generated from it, so this reads those back. They do not keep arguments' default values.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

const dist = process.argv[2] ?? "";
const file = readdirSync(dist).find((name) => /^index-.*\.d\.mts$/.test(name)) ?? "";
const generated = readFileSync(join(dist, file), "utf8").split("//#endregion")[0] ?? "";
// Fragments and operations follow the schema's own types.
const text = generated.slice(0, generated.search(/^type \w+Fragment = /m));

const BUILT_IN = new Set(["ID", "String", "Boolean", "Int", "Float"]);
const DOC = String.raw`(?:/\*\*((?:(?!\*/)[\s\S])*)\*/\s*)?`;

/** @param {string | undefined} comment */
const described = (comment) =>
  comment ? `${JSON.stringify(comment.replace(/^\s*\* ?/gm, "").trim())} ` : "";

/**
 * @param {string} written A TypeScript type.
 * @returns {string}
 */
function typeOf(written) {
  const [, wrapper, inner = ""] = /^(\w+)<(.*)>$/.exec(written) ?? [];
  if (wrapper === "Array") return `[${typeOf(inner)}]!`;
  if (wrapper) return typeOf(inner).slice(0, -1);
  return `${/^Scalars\["(\w+)"\]/.exec(written)?.[1] ?? written}!`;
}

const objects = new Map(
  [...text.matchAll(new RegExp(String.raw`^${DOC}type (\w+) = ((?:\w+ & )*)\{\n([\s\S]*?)^\};`, "gm"))].map(
    ([, comment, name = "", parents = "", body = ""]) => [name, { comment, parents, body }],
  ),
);
const byLowerCase = new Map([...objects.keys()].map((name) => [name.toLowerCase(), name]));

/** @param {string} body */
const members = (body) =>
  [...body.matchAll(new RegExp(String.raw`^  ${DOC}(\w+)(\??): (.*);$`, "gm"))]
    .map(([, comment, name = "", optional, type = ""]) => ({ comment, name, optional, type }))
    .filter(({ name }) => name !== "__typename");

/**
 * @param {string} owner
 * @returns {string[]}
 */
const fields = (owner) =>
  members(objects.get(owner)?.body ?? "").map(({ comment, name, optional, type }) => {
    const taken = fields(byLowerCase.get(`${owner}${name}args`.toLowerCase()) ?? "");
    const deprecated = comment?.includes("@deprecated") ? " @deprecated" : "";
    const declared = optional ? typeOf(type).replace(/!$/, "") : typeOf(type);
    return `${described(comment)}${name}${taken.length ? `(${taken.join(" ")})` : ""}: ${declared}${deprecated}`;
  });

const interfaces = new Set([...objects.values()].flatMap(({ parents }) => parents.split(" & ")));
const sdl = [];
for (const [name, { comment, parents, body }] of objects) {
  if (name === "Scalars") {
    const own = members(body).filter((scalar) => !BUILT_IN.has(scalar.name));
    sdl.push(...own.map((scalar) => `${described(scalar.comment)}scalar ${scalar.name}`));
  } else if (!name.endsWith("Args")) {
    const keyword = interfaces.has(name) ? "interface" : body.includes("__typename") ? "type" : "input";
    const above = parents ? ` implements ${parents.slice(0, -3)}` : "";
    sdl.push(`${described(comment)}${keyword} ${name}${above} {\n${fields(name).join("\n")}\n}`);
  }
}
for (const [, name, body = ""] of text.matchAll(/^declare enum (\w+) \{\n([\s\S]*?)^\}/gm)) {
  sdl.push(`enum ${name} { ${[...body.matchAll(/ = "(\w+)"/g)].map(([, value]) => value).join(" ")} }`);
}
for (const [, name, types] of text.matchAll(/^type (\w+) = (\w+(?: \| \w+)*);$/gm)) {
  sdl.push(`union ${name} = ${types}`);
}
console.log(sdl.join("\n"));
