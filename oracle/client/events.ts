// The oracle's event stream, followed across lost connections and restarts.
import { EventSourceParserStream } from "eventsource-parser/stream";
import type { Address } from "viem";
import { HEARTBEAT_MS, type StreamEvent, streamEventSchema } from "../protocol/events.ts";
import { sleep } from "../protocol/time.ts";
import {
  addressOf,
  faultOf,
  headersOf,
  type OracleClientOptions,
  PassingFault,
  PATIENCE_MS,
  queryString,
} from "./request.ts";

export interface EventQuery {
  gameId?: bigint;
  wallet?: Address;
  /** The `id` of the last event that you have dealt with, or "0" for all there are. By default, the stream starts now. */
  after?: string;
  signal?: AbortSignal;
}

/** A connection that has missed two heartbeats is dead, though nothing has closed it. */
const SILENCE_MS = 2.5 * HEARTBEAT_MS;

/** What one frame says. A heartbeat has no event. */
interface Frame {
  id: string | undefined;
  event: StreamEvent | undefined;
}

/** Yields each event once and in order. It throws where the oracle refuses, or stays away for longer than `patienceMs`. */
export async function* streamEvents(options: OracleClientOptions, query: EventQuery): AsyncGenerator<StreamEvent> {
  const { patienceMs = PATIENCE_MS } = options;
  let { after } = query;
  let failingSince: number | undefined;
  for (;;) {
    try {
      for await (const { id, event } of readFrames(options, { ...query, after })) {
        after = id ?? after;
        failingSince = undefined;
        if (event) yield event;
      }
    } catch (error) {
      query.signal?.throwIfAborted();
      if (!(error instanceof PassingFault)) throw error;
      failingSince ??= Date.now();
      if (Date.now() + error.pauseMs > failingSince + patienceMs) throw error.cause;
      await sleep(error.pauseMs, query.signal);
    }
  }
}

/** The frames of one connection. It ends only by throwing. */
async function* readFrames(options: OracleClientOptions, { signal, ...query }: EventQuery): AsyncGenerator<Frame> {
  const { url } = options;
  const connection = new AbortController();
  const hangUp = (): void => connection.abort();

  /** Resolves with nothing where the connection fails, or stays silent. */
  async function inTime<Value>(waiting: Promise<Value>): Promise<Value | undefined> {
    const timer = setTimeout(hangUp, SILENCE_MS);
    return waiting.catch(() => undefined).finally(() => clearTimeout(timer));
  }

  signal?.throwIfAborted();
  signal?.addEventListener("abort", hangUp);
  try {
    const response = await inTime(
      fetch(addressOf(url, `/v1/events${queryString(query)}`), {
        headers: headersOf(options),
        signal: connection.signal,
      }),
    );
    const isStream = response?.ok && response.headers.get("content-type")?.startsWith("text/event-stream");
    if (!isStream || !response.body) throw faultOf(url, response, response && (await inTime(response.json())));

    const frames = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    for (const reader = frames.getReader(); ;) {
      const frame = (await inTime(reader.read()))?.value;
      if (!frame) throw faultOf(url, undefined, undefined);
      // An event with a name is a heartbeat, or of a later oracle.
      yield { id: frame.id, event: frame.event ? undefined : streamEventSchema.parse(JSON.parse(frame.data)) };
    }
  } finally {
    signal?.removeEventListener("abort", hangUp);
    hangUp();
  }
}
