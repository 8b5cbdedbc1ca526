// How the tests ask a node or an oracle. It is not fetch, which takes several times the CPU.
import { request } from "node:http";

/** One request whose answer is JSON. */
export const requestJson = (url, { method, headers, body } = {}) =>
  new Promise((resolve, reject) => {
    const asking = request(url, { method, headers }, (response) => {
      let text = "";
      response.setEncoding("utf8").on("data", (chunk) => (text += chunk));
      response.on("error", reject).on("end", () => resolve({ response, text }));
    });
    asking.on("error", reject).end(body);
  }).then(({ response, text }) => ({
    status: response.statusCode,
    get headers() {
      return new Headers(response.headers);
    },
    body: JSON.parse(text),
  }));
