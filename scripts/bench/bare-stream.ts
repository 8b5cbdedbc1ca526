// The least that a server can do to stream: whatever is posted to it goes to everyone who has asked with a GET.
import { createServer, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";

const subscribers: ServerResponse[] = [];

createServer((request, response) => {
  if (request.url === "/") return void response.end();
  if (request.method === "GET") {
    subscribers.push(response);
    return response.flushHeaders();
  }
  void buffer(request).then((frames) => {
    for (const subscriber of subscribers) subscriber.write(frames);
    response.end();
  });
}).listen(Number(process.argv[2]), "127.0.0.1");
