// The most that Node can serve: one fixed answer from node:http.
import { createServer } from "node:http";

createServer((_, response) => response.setHeader("content-type", "application/json").end('{"ok":true}')).listen(
  Number(process.argv[2]),
  "127.0.0.1",
);
