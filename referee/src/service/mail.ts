// Wires the referee's mail: the server that takes it, the relay that sends it, and the probes of both.
import { resolve } from "node:dns/promises";
import { type Probe, probeListener, resolverProbe, shared } from "../health/probes.ts";
import { runCourier } from "../mail/courier.ts";
import { Echo } from "../mail/echo.ts";
import { type MailboxOptions, openMailbox } from "../mail/mailbox.ts";
import { keepForPostmaster } from "../mail/postmaster.ts";
import { Refusal } from "../mail/refusal.ts";
import { openRelay, type RelayOptions } from "../mail/relay.ts";
import type { Context, RunningMail } from "./context.ts";
import { sorterOf, traceRefusal } from "./sorting.ts";

export interface MailOptions extends RelayOptions {
  /** Port 0 takes any free one. The resolver is the system's by default. */
  smtp: Pick<MailboxOptions, "host" | "port" | "tls" | "resolver">;
}

export interface OpenMail extends RunningMail {
  probes: Record<"resolver" | "listener" | "route", Probe>;
  /** Sends the outbox's letters. It resolves once the referee stops. */
  keepSending: () => Promise<void>;
  close: () => Promise<void>;
}

type Parts = Pick<Context, "store" | "health" | "check" | "postmasterFolder" | "clock" | "log" | "signal" | "onError">;

export async function openMail(options: MailOptions, parts: Parts): Promise<OpenMail> {
  const { smtp, relayUrl } = options;
  const { store, health, check, postmasterFolder, clock, log, signal, onError } = parts;
  const address = options.address.toLowerCase();
  const resolver = smtp.resolver ?? resolve;
  // It connects only when it has a letter, so there is nothing to close if the port turns out to be taken.
  const relay = openRelay({ ...options, address });
  const echo = new Echo({ address, relayUrl, relay, life: store.life, clock, signal, onError });

  let sort: MailboxOptions["onMail"] | undefined;
  const mailbox = await openMailbox({
    ...smtp,
    ...{ address, resolver, clock, log, onError },
    onMail: (mail) => sort?.(mail) ?? Promise.reject(new Refusal(451, "The referee is starting. Try again.")),
    onPostmaster: (raw) =>
      log.warn({ file: keepForPostmaster(postmasterFolder, raw, clock.now()) }, "mail for the postmaster"),
    onRefusal: (raw, refusal) => traceRefusal(store, raw, refusal),
    onBounce: (letter, status) => store.outbox.noteBounce(letter, status, clock.now()),
    onFull: () => health.fail("listener"),
    takesEcho: (raw) => echo.takes(raw),
    checkResolver: () => check("resolver"),
  });

  const probe = shared(() => echo.handOver());
  return {
    address,
    dkim: options.dkim,
    resolver,
    echo,
    mailbox,
    probes: {
      resolver: resolverProbe(resolver, address.split("@")[1] as string),
      listener: () => probeListener(smtp.host, mailbox.port),
      route: () => echo.probe(),
    },
    startTaking: (context) => void (sort = sorterOf(context)),
    keepSending: () => runCourier({ relay, probe, outbox: store.outbox, clock, log, signal, onError }),
    close() {
      relay.close();
      return mailbox.close();
    },
  };
}
