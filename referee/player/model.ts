// Asks a model, through an OpenAI-compatible or an Anthropic endpoint.

/** Resolves with the model's text. */
export type Model = (instructions: string, question: string, signal: AbortSignal) => Promise<string>;

const ANSWER_TOKENS = 2_000;

interface Dialect {
  path: string;
  headers: (key: string) => Record<string, string>;
  body: (instructions: string, question: string) => object;
  text: (answer: never) => string;
}

const DIALECTS: Record<string, Dialect> = {
  openai: {
    path: "/chat/completions",
    headers: (key) => ({ authorization: `Bearer ${key}` }),
    body: (instructions, question) => ({
      messages: [
        { role: "system", content: instructions },
        { role: "user", content: question },
      ],
    }),
    text: ({ choices }: { choices: [{ message: { content: string } }] }) => choices[0].message.content,
  },
  anthropic: {
    path: "/messages",
    headers: (key) => ({ "x-api-key": key, "anthropic-version": "2023-06-01" }),
    body: (system, question) => ({
      system,
      max_tokens: ANSWER_TOKENS,
      messages: [{ role: "user", content: question }],
    }),
    text: ({ content }: { content: { text?: string }[] }) => content.map(({ text }) => text ?? "").join(""),
  },
};

export function modelOf({
  url,
  name,
  api,
  key = "",
}: Record<"url" | "name" | "api" | "key", string | undefined>): Model {
  if (!url || !name || !URL.canParse(url))
    throw new Error("Give the model's whole --model-url, and its name as --model.");
  const dialect = DIALECTS[api ?? (new URL(url).hostname === "api.anthropic.com" ? "anthropic" : "openai")];
  if (!dialect) throw new Error("--api must be openai or anthropic.");
  const endpoint = url.replace(/\/+$/, "").replace(new RegExp(`${dialect.path}$`), "") + dialect.path;

  return async (instructions, question, signal) => {
    const response = await fetch(endpoint, {
      method: "POST",
      headers: { "content-type": "application/json", ...dialect.headers(key.trim()) },
      body: JSON.stringify({ model: name, ...dialect.body(instructions, question) }),
      // A redirect would take the key to another host.
      redirect: "error",
      signal,
    }).catch(() => {
      // Neither this error nor a refusal's text is shown, since either may quote the key.
      throw new Error(signal.aborted ? "it was too slow" : "it could not be reached");
    });
    if (!response.ok) throw new Error(`it answered HTTP ${response.status}`);
    return response
      .json()
      .then((answer) => String(dialect.text(answer as never)))
      .catch(() => Promise.reject(new Error("its answer could not be read")));
  };
}
