// A webhook's body, for a program or for a chat. Its sentence can hold a player's name, which must stay text.

export const WEBHOOK_FORMATS = ["standard", "slack", "discord"] as const;
export type WebhookFormat = (typeof WEBHOOK_FORMATS)[number];

/** A webhook in the standard format, which is also how it is stored. */
export interface WebhookEvent {
  type: string;
  timestamp: string;
  data: { chainId: number; escrow: string; gameId: string | null; cause: string; text: string; url: string };
}

export function formatOf(url: string): WebhookFormat {
  const { hostname, pathname } = new URL(url);
  if (/^hooks\.slack(-gov)?\.com$/.test(hostname)) return "slack";
  if (!/(^|\.)discord(app)?\.com$/.test(hostname)) return "standard";
  return pathname.endsWith("/slack") ? "slack" : "discord";
}

/** Once escaped, this many characters still fit Slack's 3,000 and Discord's 2,000. */
const CHAT_CHARACTERS = 500;

function forChat(text: string): string {
  const characters = [...text];
  const short = characters.length > CHAT_CHARACTERS ? `${characters.slice(0, CHAT_CHARACTERS).join("")}…` : text;
  // A zero-width space breaks a mention or a link in any chat that takes these formats, whatever options it ignores.
  return short.replace(/@|:(?=\/\/)/g, "$&\u200b");
}

const escapeSlack = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export function bodyOf(format: WebhookFormat, event: WebhookEvent): object {
  const { text, url } = event.data;
  switch (format) {
    case "standard":
      return event;
    case "slack": {
      const sentence = escapeSlack(forChat(text));
      return {
        text: `${sentence} ${escapeSlack(url)}`,
        mrkdwn: false,
        unfurl_links: false,
        blocks: [
          { type: "section", text: { type: "plain_text", text: sentence, emoji: false } },
          { type: "section", text: { type: "mrkdwn", text: `<${escapeSlack(url)}>`, verbatim: true } },
        ],
      };
    }
    case "discord":
      return {
        content: `${forChat(text).replace(/[\\*_~`|<>[\]]/g, "\\$&")}\n<${url}>`,
        allowed_mentions: { parse: [] },
      };
  }
}
