// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IslandEscrow} from "../IslandEscrow.sol";

/// @notice Writes a long history quickly, for the benchmark. It is the operator of its own escrow, and also that
/// escrow's token, which takes any authorization, so one transaction can deposit for many wallets.
contract Crowd {
    IslandEscrow public immutable escrow = new IslandEscrow(address(this), msg.sender, address(this), msg.sender);

    /// @notice Opens `count` games from the id `first` on. Seat `n` of game `g` is the wallet `keccak256(g, n)`.
    function play(uint256 first, uint256 count, uint256 seats) external {
        for (uint256 gameId = first; gameId < first + count; ++gameId) {
            escrow.open(gameId, 1e6, msg.sender);
            for (uint256 seat = 0; seat < seats; ++seat) {
                address wallet = address(uint160(uint256(keccak256(abi.encode(gameId, seat)))));
                escrow.depositWithAuthorization(gameId, wallet, 0, "");
            }
        }
    }

    // solhint-disable-next-line no-empty-blocks
    function receiveWithAuthorization(address, address, uint256, uint256, uint256, bytes32, bytes calldata) external {}

    function balanceOf(address) external pure returns (uint256) {
        return type(uint256).max;
    }

    function decimals() external pure returns (uint8) {
        return 6;
    }
}
