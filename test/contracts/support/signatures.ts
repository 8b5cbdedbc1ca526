// The EIP-712 messages, written out from the documentation, so that the contract's digests are checked and not reused.
import { TypedDataEncoder } from "ethers";
import { chainId } from "./chain.ts";

const struct = (fields) =>
  fields.split(",").map((field) => {
    const [type, name] = field.split(" ");
    return { type, name };
  });

const SETTLEMENT = {
  Settlement: struct("uint256 gameId,address[] winners,uint256 prize,uint256 fee,bytes32 resultHash"),
};
const ROTATION = { Rotation: struct("address operator,address approver,uint256 nonce,uint256 deadline") };
const RETURN = {
  Return: struct("bytes32 transferHash,uint256 transferIndex,address asset,address wallet,uint256 amount"),
};
const AUTHORIZATION = {
  ReceiveWithAuthorization: struct(
    "address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce",
  ),
};

const escrowDomain = (escrow) => ({ name: "IslandEscrow", version: "1", chainId, verifyingContract: escrow.target });
const usdcDomain = (usdc) => ({ name: "USD Coin", version: "2", chainId, verifyingContract: usdc.target });

export const settlementDigest = (escrow, message) => TypedDataEncoder.hash(escrowDomain(escrow), SETTLEMENT, message);
export const rotationDigest = (escrow, message) => TypedDataEncoder.hash(escrowDomain(escrow), ROTATION, message);
export const returnDigest = (escrow, message) => TypedDataEncoder.hash(escrowDomain(escrow), RETURN, message);
export const authorizationDigest = (usdc, message) => TypedDataEncoder.hash(usdcDomain(usdc), AUTHORIZATION, message);

export const signSettlement = (signer, escrow, message, domain = {}) =>
  signer.signTypedData({ ...escrowDomain(escrow), ...domain }, SETTLEMENT, message);
export const signRotation = (signer, escrow, message, domain = {}) =>
  signer.signTypedData({ ...escrowDomain(escrow), ...domain }, ROTATION, message);
export const signReturn = (signer, escrow, message, domain = {}) =>
  signer.signTypedData({ ...escrowDomain(escrow), ...domain }, RETURN, message);
export const signAuthorization = (signer, usdc, message) =>
  signer.signTypedData(usdcDomain(usdc), AUTHORIZATION, message);
