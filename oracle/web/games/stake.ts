// What the visitor's wallet has in a game, and what it can do there. Its own node decides, and not the oracle.
import type { OracleClientOptions } from "../../client/oracle.ts";
import { type HeldDeposit, readCredit, readDeposit } from "../../client/player/holdings.ts";
import type { Offer } from "../../client/player/offer.ts";
import type { Transfer } from "../../client/player/player.ts";
import { readGame } from "../../escrow/contract.ts";
import { formatUsdc } from "../../protocol/amounts.ts";
import { type Game, isFinished } from "../../protocol/documents.ts";
import { button, facts, hex, muted, notice } from "../components/basics.ts";
import { type Child, h } from "../dom.ts";
import type { Session } from "../session.ts";
import type { Site } from "../site.ts";
import { explainFailure } from "../wallets.ts";
import { browserPlayer } from "./browser-player.ts";
import { joinForm } from "./join.ts";

export interface StakeActions {
  /** Runs a transfer, and then reports it under `verb`. */
  transfer: (verb: string, send: () => Promise<Transfer>) => void;
  checkAgain: () => void;
}

const isPaidOut = ({ status, deposits, payouts }: Game): boolean =>
  isFinished(status) &&
  payouts.every(({ delivered }) => delivered) &&
  deposits.every((deposit) => deposit.status === "refunded" || (deposit.status === "seated" && status === "settled"));

export async function stakePanel(site: Site, session: Session, game: Game, actions: StakeActions): Promise<Child> {
  const connection = await session.current();
  if (!connection) {
    if (isPaidOut(game)) return muted("Everyone has been paid, so there is nothing to collect.");
    const purpose = game.status === "open" ? "to deposit, or to take a deposit back" : "to collect what you are owed";
    return [muted(`Connect a wallet ${purpose}.`), session.chooser()];
  }
  const { wallet, account, chainId, client } = connection;
  if (chainId !== site.chainId)
    return [session.wrongNetwork(wallet, chainId), session.hasChoice() && session.chooser()];

  const { gameId } = game;
  const escrow = { client, address: site.escrow };
  const player = browserPlayer(site, connection);
  const refusal = (error: unknown): Child => [
    notice("bad", "The check did not pass", h("p", {}, explainFailure(error))),
    button("quiet", actions.checkAgain, "Check again"),
  ];

  async function depositControls(): Promise<Child> {
    const deposit = await readDeposit(escrow, gameId, account);
    if (deposit) {
      return [
        heldForm(deposit, () => actions.transfer("Took back", () => player.refund(gameId))),
        deposit.status === "open" && joinForm(session, (handle) => player.signJoin({ gameId, handle })),
      ];
    }
    if ((await readGame(escrow, gameId)).status !== "open") return muted("The escrow holds no deposit of yours here.");
    // The most that the visitor agrees to is what the page shows.
    const offer = await player.check({ gameId, maxBuyIn: game.buyIn });
    const pay = (relay?: OracleClientOptions): void =>
      actions.transfer("Deposited", () => player.deposit({ gameId, maxBuyIn: offer.buyIn, relay }));
    return [offerForm(offer, () => pay()), site.relay && relayForm(() => pay(site.oracleOptions))];
  }

  async function creditControls(): Promise<Child> {
    const credit = await readCredit(escrow, account);
    return (
      credit > 0n && [
        notice("warn", "You have a credit", h("p", {}, "USDC refused a payment to you, so it waits in the escrow.")),
        button("primary", () => actions.transfer("Claimed", () => player.claim()), `Claim ${formatUsdc(credit)}`),
      ]
    );
  }

  // Where the deposit's checks fail, a credit can still be claimed.
  const controls = await Promise.all([depositControls().catch(refusal), creditControls().catch(refusal)]);
  return [facts("facts", [["Account", hex(account)]]), controls];
}

const offerForm = ({ buyIn, referee }: Offer, deposit: () => void): Child => [
  notice(
    "good",
    "Checked in this browser",
    h("p", {}, "Your wallet's own node confirms the contract's bytecode, the token, the buy-in and the referee."),
  ),
  facts("facts", [["Referee", hex(referee)]]),
  button("primary", deposit, `Deposit ${formatUsdc(buyIn)}`),
  muted("Your wallet asks you to approve exactly this amount, and then to deposit it."),
];

const relayForm = (deposit: () => void): Child => [
  button("quiet", deposit, "Deposit with no ETH"),
  muted("You sign once, and the operator pays the gas."),
];

function heldForm({ amount, status, refundable, deadline }: HeldDeposit, refund: () => void): Child {
  const until = new Date(deadline * 1000).toUTCString();
  if (!refundable)
    return notice(
      "plain",
      "You are seated",
      h("p", {}, `If the game is not settled by ${until}, you get it all back.`),
    );
  return [
    muted(
      status === "open"
        ? "Now ask the referee for a seat. Until the lock, you can still withdraw."
        : "Your deposit is owed to you.",
    ),
    button(status === "open" ? "quiet" : "primary", refund, `Take back ${formatUsdc(amount)}`),
  ];
}
