// Answers each request as the reference implementation judges it against the schema in a file:
// with the errors in its query and its variables, or else with made-up data for each field.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import * as graphql from "graphql";

const schema = graphql.buildSchema(readFileSync(process.argv[2], "utf8"), { assumeValid: true });

function sample(wrapped) {
  const type = graphql.getNullableType(wrapped);
  if (graphql.isListType(type)) return [sample(type.ofType)];
  if (graphql.isEnumType(type)) return type.getValues()[0].value;
  if (graphql.isScalarType(type)) return { Int: 1, Float: 1, Boolean: true }[type.name] ?? "x";
  return {};
}

const server = createServer(async (request, response) => {
  const { query, variables } = await json(request);
  const result = await graphql.graphql({
    schema,
    source: query,
    variableValues: variables,
    fieldResolver: (_source, _arguments, _context, { returnType }) => sample(returnType),
    typeResolver: (_value, _context, _info, type) => schema.getPossibleTypes(type)[0].name,
  });
  response.setHeader("content-type", "application/json").end(JSON.stringify(result));
});
server.listen(0, "127.0.0.1", () =>
  console.log(`Listening at http://127.0.0.1:${server.address().port}/graphql`),
);
