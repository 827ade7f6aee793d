// The reference server, kept to loopback: by itself it listens on every interface.

import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ready) {
  return listen.call(this, port, "127.0.0.1", ready);
};

await import("@modelcontextprotocol/server-everything/dist/transports/streamableHttp.js");
