// island-escrow/webhooks: sends a webhook in the oracle's formats.
export type { WebhookEvent } from "./formats.ts";
export type { Alert } from "./notices.ts";
export { post as postWebhook, type WebhookOptions } from "./post.ts";
