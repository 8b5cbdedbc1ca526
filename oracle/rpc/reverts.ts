// Why the escrow or its token refused a call, in words. The commands, the pages and the oracle's problems all say these.
import { decodeErrorResult, type DecodeErrorResultReturnType, type Hex } from "viem";
import { formatUsdc } from "../protocol/amounts.ts";
import { formatTime } from "../protocol/dates.ts";
import { STAKES, STATUSES } from "../protocol/enums.ts";
import { escrowAbi } from "../protocol/generated/escrow.ts";
import { testUsdcAbi } from "../protocol/generated/test-usdc.ts";

/** The practice chain's token has the standard errors of an ERC-20 (ERC-6093), and some of its own. */
const abi = [...escrowAbi, ...testUsdcAbi] as const;

type Revert = DecodeErrorResultReturnType<typeof abi>;

const PAUSED = "USDC is paused, and refuses every transfer.";
const AUTHORIZATION_USED = "USDC says that the signed authorization has been used or cancelled.";
const AUTHORIZATION_OUT_OF_TIME = "USDC says that the signed authorization has expired, or is not valid yet.";
const AUTHORIZATION_INVALID = "USDC does not accept the signature as the wallet's.";
const NOT_PAYEE = "Only the account that it pays can use a signed authorization.";
const ZERO_ADDRESS = "The zero address cannot take part in this call.";

/** Circle's USDC has no typed errors. It reverts with these strings. */
const USDC_REASONS: [RegExp, string][] = [
  [/Pausable: paused/, PAUSED],
  [/Blacklistable: account is blacklisted/, "USDC has frozen the wallet or the escrow."],
  [
    /ERC20: transfer amount exceeds allowance/,
    "The escrow is allowed to take less of the wallet's USDC than this needs.",
  ],
  [/ERC20: transfer amount exceeds balance/, "The account that pays has less USDC than this needs."],
  [/ERC20: \w+ (from|to) the zero address/, ZERO_ADDRESS],
  [/FiatTokenV2: authorization is used or canceled/, AUTHORIZATION_USED],
  [/FiatTokenV2: authorization is (expired|not yet valid)/, AUTHORIZATION_OUT_OF_TIME],
  [/(FiatTokenV2|ECRecover): invalid signature/, AUTHORIZATION_INVALID],
  [/FiatTokenV2: caller must be the payee/, NOT_PAYEE],
];

const tellReason = (text: string): string | undefined => USDC_REASONS.find(([reason]) => reason.test(text))?.[1];

function tellError({ errorName, args }: Revert): string | undefined {
  switch (errorName) {
    case "WrongStatus":
      if (STATUSES[args[1]] === "none") return `There is no game ${args[0]}.`;
      return `Game ${args[0]} is ${STATUSES[args[1]]} now, so the escrow refuses this. No USDC has moved.`;
    case "AlreadyDeposited":
      return `${args[1]} has already deposited for game ${args[0]}. It has paid only once.`;
    case "NotRefundable":
      return `${args[1]} has no deposit to take back from game ${args[0]}. It has been refunded, or given a seat.`;
    case "NothingToRefund":
      return `None of these wallets has a deposit to take back from game ${args[0]}.`;
    case "NoCredit":
      return `${args[0]} has no credit to claim. Any that it had has been paid.`;
    case "AlreadyReturned":
      return `Transfer ${args[1]} of ${args[0]} has been returned already.`;
    case "NotCovered":
      return `This would leave the escrow with ${formatUsdc(args[0])}, and it owes ${formatUsdc(args[1])}.`;
    case "NotOperator":
      return `Only the operator, ${args[1]}, may do this, and the sender is ${args[0]}.`;
    case "BadBuyIn":
      return `A buy-in must be above 0 and at most ${formatUsdc(args[1])}, and this is ${formatUsdc(args[0])}.`;
    case "BadSeatCount":
      return `A game has from 1 to ${args[1]} seats, and this has ${args[0]}.`;
    case "CannotSeat":
      if (STAKES[args[2]] === "seated") return `${args[1]} cannot be seated twice in game ${args[0]}.`;
      return `${args[1]} cannot be seated, since it has no deposit in game ${args[0]}.`;
    case "NoWinners":
      return `Game ${args[0]} cannot be settled with no winner.`;
    case "WinnersNotAscending":
      return `The winners must be in ascending order with none twice, and ${args[1]} follows ${args[0]}.`;
    case "NotSeated":
      return `${args[1]} cannot win game ${args[0]}, where it has no seat.`;
    case "BadSignature":
      return `The escrow does not accept the signature as that of ${args[0]}.`;
    case "RotationExpired":
      return `The rotation expired at ${formatTime(Number(args[0]))}.`;
    case "SameKey":
      return `The operator and the approver must differ, and both are ${args[0]}.`;
    case "ReentrancyGuardReentrantCall":
      return "The escrow cannot be called from inside one of its own calls.";
    case "SafeERC20FailedOperation":
      return `The token ${args[0]} refused the transfer, and gave no reason.`;

    case "ERC20InsufficientAllowance":
      return `The escrow is allowed to take ${formatUsdc(args[1])} from the wallet, and this needs ${formatUsdc(args[2])}.`;
    case "ERC20InsufficientBalance":
      return `${args[0]} has ${formatUsdc(args[1])}, and this needs ${formatUsdc(args[2])}.`;
    case "ERC20InvalidApprover":
    case "ERC20InvalidReceiver":
    case "ERC20InvalidSender":
    case "ERC20InvalidSpender":
    case "ZeroAddress":
      return ZERO_ADDRESS;
    case "TokenPaused":
      return PAUSED;
    case "Frozen":
      return `USDC has frozen ${args[0]}.`;
    case "AuthorizationAlreadyUsed":
      return AUTHORIZATION_USED;
    case "AuthorizationOutOfTime":
      return AUTHORIZATION_OUT_OF_TIME;
    case "InvalidAuthorization":
      return AUTHORIZATION_INVALID;
    case "CallerNotPayee":
      return NOT_PAYEE;
    case "InvalidShortString":
    case "StringTooLong":
      return "The contract's EIP-712 name or version is too long.";
    default:
      // viem also decodes Solidity's own `Error(string)` and `Panic(uint256)`.
      return tellReason(String(args));
  }
}

function tellData(data: Hex): string | undefined {
  try {
    return tellError(decodeErrorResult({ abi, data }));
  } catch {
    return undefined;
  }
}

/** A wallet may pass on only its node's message, in which anvil spells the data out. */
function dataIn(message: string): Hex {
  const [, selector = "", args = ""] = /custom error 0x([0-9a-f]{8})(?:: ([0-9a-f]+))?/.exec(message) ?? [];
  return `0x${selector}${args}`;
}

/** `data` is what the call returned, and `message` is the node's. Undefined where neither is the escrow's or the token's. */
export function tellRevert(data: Hex | undefined, message: string): string | undefined {
  return tellData(data ?? dataIn(message)) ?? tellReason(message);
}
