// Adds a key to each request of the conformance suite, which sends none, and changes nothing else.

import { createServer, request } from "node:http";

const shim = createServer((incoming, outgoing) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${process.env.AGENT_KEY}` };
  const forwarded = request(process.argv[2], { method: incoming.method, headers }, (reply) => {
    reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
  });
  incoming.pipe(forwarded).on("error", () => outgoing.destroy());
});

shim.listen(0, "127.0.0.1", () => {
  console.log(`Listening at http://127.0.0.1:${shim.address().port}/mcp`);
});
