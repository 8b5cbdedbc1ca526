// A TCP proxy on loopback that can go silent, as a frozen server or a broken network does: no byte, and no close.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { afterTest } from "./lifetime.ts";

/** Stands in front of the server in `url`. `line.url` is the same URL through the proxy. */
export async function startLine(url) {
  const { hostname, port } = new URL(url);
  const links = [];
  let isSilent = false;

  const server = createServer({ allowHalfOpen: true }, (client) => {
    const upstream = connect(port, hostname);
    const link = { client, upstream, isSilent, isOpen: true };
    links.push(link);
    client.on("data", (bytes) => {
      if (!link.isSilent) upstream.write(bytes);
      if (line.dropAnswerTo?.test(bytes.toString())) [link.isSilent, line.dropAnswerTo] = [true, undefined];
    });
    upstream.on("data", (bytes) => link.isSilent || client.write(bytes));
    for (const event of ["end", "error"]) {
      client.on(event, () => ((link.isOpen = false), link.isSilent || upstream.destroy()));
      upstream.on(event, () => link.isSilent || client.end());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => {
    server.close();
    for (const { client, upstream } of links) for (const socket of [client, upstream]) socket.destroy();
  });

  const line = {
    url: url.replace(`:${port}/`, `:${server.address().port}/`),
    /** The next request that matches reaches the server, and then its connection goes silent. */
    dropAnswerTo: undefined,
    dialed: () => links.length,
    /** The silent connections that the client has yet to close. */
    silentAndOpen: () => links.filter(({ isSilent, isOpen }) => isSilent && isOpen).length,
    /** Today's connections go silent for good, and new ones work, as after a failover. */
    loseConnections: () => links.forEach((link) => (link.isSilent = true)),
    /** New connections are silent too, until `mend`. */
    goSilent: () => ((isSilent = true), line.loseConnections()),
    mend: () => (isSilent = false),
  };
  return line;
}
