// What goes wrong outside the oracle: spells of a provider's faults, and accidents on the chain.
import { operator } from "../chain.ts";
import * as faults from "../faults.ts";
import { on } from "../proxy.ts";
import { sleep } from "../wait.ts";
import { CALM_FEE } from "./sequencer.ts";

const SPELL_MS = 2_000;
const CALM_SPELLS = 6;

/** Longer than the oracle waits before it raises a fee. */
const SPIKE_MS = 15_000;

function spellsOf(random) {
  const cap = (limit, client) => [
    `a cap of ${limit} in ${client}`,
    [faults.pendingCap(limit, client, operator.address)],
  ];
  return [
    ["every fault of reading", [...faults.everything(random), faults.noOldReceipts(64)]],
    ["nodes that lag", [faults.sometimes(random, 0.3, faults.lagging(3)), faults.noOldState]],
    ["sends that are answered falsely", [faults.inPassing(random, 0.2, faults.sendErrs(random))]],
    ["no eth_simulateV1", [faults.lacks("eth_simulateV1")]],
    ["no eth_getBlockReceipts", [faults.lacks("eth_getBlockReceipts")]],
    ["neither method", [faults.lacks("eth_simulateV1", "eth_getBlockReceipts")]],
    ...faults.POOL_CLIENTS.map((client) => cap(client === "delegated" ? 1 : 16, client)),
  ];
}

/** Gives the provider one spell of faults after another, each once in a round, for as long as games are played. */
export async function runSpells({ random, note, counts, playing }, setFaults) {
  const always = [
    faults.inPassing(random, 0.005, faults.rateLimit(429)),
    faults.inPassing(random, 0.005, faults.hangUp),
    faults.sometimes(random, 0.01, faults.lagging(2)),
  ];
  for (let round = []; !playing.aborted; counts.spells++) {
    // The first round has no rest in it, so that a short run meets most of the spells.
    if (round.length === 0)
      round = [...spellsOf(random), ...Array(counts.spells > 0 ? CALM_SPELLS : 0).fill(["calm", []])];
    const [[name, spell]] = round.splice(Math.floor(random() * round.length), 1);
    note(`spell: ${name}`);
    setFaults([...always, ...spell]);
    await sleep(SPELL_MS, undefined, { signal: playing }).catch(() => {});
  }
  setFaults([]);
}

/**
 * Makes accidents befall the operator's transactions, each about once in so many nonces. Returns the proxy's fault that
 * loses a send.
 */
export function arrangeAccidents({ pool, sequencer, random, note, counts, playing }, games) {
  // An accident holds up every later nonce for seconds, so a long run spaces them out.
  const spacing = Math.max(1, Math.sqrt(games / 500));
  let sendsToLose = 0;
  let calmAgain;

  const accidents = {
    reorgs: {
      every: 100,
      happen() {
        const shareKept = faults.pick(random, [0, 0.8, 1]);
        sequencer.reorganise(faults.pick(random, [1, 2, 3, 6]), () => random() < shareKept);
      },
    },
    evictions: {
      every: 300,
      happen({ nonce }) {
        if (random() < 0.3) pool.waiting.clear();
        pool.waiting.delete(nonce);
      },
    },
    lostSends: { every: 300, happen: () => (sendsToLose = faults.pick(random, [1, 1, 10])) },
    spikes: {
      every: 1_500,
      happen() {
        sequencer.baseFee = 8n * CALM_FEE;
        clearTimeout(calmAgain);
        calmAgain = setTimeout(() => (sequencer.baseFee = CALM_FEE), SPIKE_MS).unref();
      },
    },
  };

  for (const [name, { every, happen }] of Object.entries(accidents)) {
    // Each happens once in the first wave, so that a short run meets them all. A reorg waits for more to undo.
    let dueAt = (random() + (name === "reorgs" ? 1 : 0)) * Math.min(games, 50);
    counts[name] = 0;
    pool.on("taken", (transaction) => {
      if (transaction.nonce < dueAt || playing.aborted) return;
      dueAt = transaction.nonce + (0.5 + random()) * every * spacing;
      counts[name]++;
      note(`${name}: at nonce ${transaction.nonce}`);
      happen(transaction);
    });
  }
  return on("eth_sendRawTransaction", (call, next) => (sendsToLose-- > 0 ? faults.sendDropped(call) : next(call)));
}
