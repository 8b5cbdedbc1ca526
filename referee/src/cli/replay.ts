// Replays a finished game from its URL. It needs no setting, no key and no RPC.
import { createOracleClient, fetchTranscript, previewProposal, type ReplayCheck, replayResult } from "island-escrow";
import { UsageError } from "island-escrow/settings";
import { type Hex, isHash } from "viem";
import ruleSets from "../replay/rule-sets.ts";

interface Flags {
  oracle?: string;
  commitment?: string;
}

const TIMEOUT_MS = 30_000;

const VERDICTS: Record<ReplayCheck["outcome"], string> = {
  clean: "replays",
  partial: "replays as far as it can be checked",
  failed: "DOES NOT REPLAY",
};

const LIMITS =
  "That shows only that the moves follow from the transcript. The referee knew the seed, and could have forged a message.";

/** Any address under the game's page will do, such as its transcript's. */
function gameAt(url: string): { site: string; gameId: bigint } {
  const [, site, id] = /^(https?:\/\/[^?#]+?)\/games\/(\d{1,78})(?:[/?#]|$)/i.exec(url.trim()) ?? [];
  if (site && id && URL.canParse(site)) return { site, gameId: BigInt(id) };
  throw new UsageError("Give the address of the game's page at its referee, as in https://island.example/games/7.");
}

function hashIn(text: string): Hex {
  const hash = text.trim().toLowerCase();
  if (isHash(hash)) return hash;
  throw new UsageError("--commitment must be 0x and 64 hex digits, as in the referee's answer to your join.");
}

async function oracleOf(site: string): Promise<string> {
  const status = await fetch(`${site}/status.json`, { signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then((response) => response.json() as Promise<{ oracle?: unknown }>)
    .catch(() => undefined);
  const oracle = URL.parse(String(status?.oracle));
  if (oracle && /^https?:$/.test(oracle.protocol)) return oracle.href;
  throw new Error("No referee there names its oracle. Check the address, or add --oracle.");
}

export async function replay(url: string, flags: Flags): Promise<void> {
  const { site, gameId } = gameAt(url);
  const own = flags.commitment === undefined ? undefined : hashIn(flags.commitment);
  const oracleUrl = flags.oracle ?? (await oracleOf(site));
  const oracle = createOracleClient({ url: oracleUrl });
  const [{ chainId, escrow }, game] = await Promise.all([oracle.status(), oracle.game(gameId)]);
  if (!game.proposal) throw new Error(`Game ${gameId} has no result, so there is nothing to replay.`);

  const signed = await previewProposal({ chainId, escrow, referees: [game.referee] }, gameId, game);
  const commitment = own ?? signed.commitment;
  const transcripts = (): Promise<Uint8Array> => fetchTranscript(`${site}/games/${gameId}/transcript.json`);
  const check = await replayResult({ ruleSets, transcripts }, signed.result, commitment);
  if (!check) throw new Error(`Game ${gameId} was called off, or was not played by The Island's rules.`);

  const lines = [
    `Game ${gameId} ${VERDICTS[check.outcome]}.`,
    ...check.findings,
    ...(check.outcome === "failed" ? [] : [LIMITS]),
    "",
    `Oracle       ${oracleUrl}`,
    `Referee      ${signed.referee}`,
    `Result hash  ${signed.resultHash}`,
    `Commitment   ${commitment ?? "none"}${own ? ", as you gave it" : ""}`,
  ];
  console.log(lines.join("\n"));
  if (check.outcome === "failed") process.exitCode = 1;
}
