// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IslandEscrow} from "../IslandEscrow.sol";

/// @notice Properties of the functions that this contract inherits from the escrow. `npm run prove` has solc's
/// SMTChecker prove every `assert` for all arguments and for any content of storage, reachable or not.
abstract contract EscrowProofs is IslandEscrow {
    /// @notice P1. The prize and the fee add up to the pot, and the fee is a tenth of it, rounded down.
    function splitIsExact(uint256 pot) external pure {
        (uint256 prize, uint256 fee) = _split(pot);

        assert(prize + fee == pot);
        assert(10 * fee <= pot && pot - 10 * fee < 10);
    }

    /// @notice P2. The shares add up to the prize, by induction on the winners paid so far.
    function sharesAddUp(uint256 prize, uint256 winners, uint256 index) external pure {
        if (index >= winners) return;

        assert(_paidTo(0, prize, winners) == 0);
        assert(_paidTo(index, prize, winners) + _share(prize, winners, index) == _paidTo(index + 1, prize, winners));
        assert(_paidTo(winners, prize, winners) == prize);
    }

    /// @notice P3. An earlier winner gets as much as a later one, or one unit more.
    function sharesAreEqual(uint256 prize, uint256 winners, uint256 earlier, uint256 later) external pure {
        if (earlier >= later || later >= winners) return;
        uint256 first = _share(prize, winners, earlier);
        uint256 second = _share(prize, winners, later);

        assert(first == second || first == second + 1);
    }

    /// @notice P4. A seat is never refundable while its game can settle, nor once it has.
    function seatIsPaidOrRefunded(uint256 gameId, address wallet) external view {
        if (stakeOf[gameId][wallet] != Stake.Seated) return;
        Status status = _status(gameId);
        bool canRefund = refundable(gameId, wallet);

        assert(!(canRefund && (status == Status.Locked || status == Status.Settled)));
    }

    /// @notice P5. Past the deadline, every deposit in a game that did not settle is refundable.
    function nothingIsStranded(uint256 gameId, address wallet) external view {
        Status stored = _games[gameId].status;
        if (stored != Status.Open && stored != Status.Locked && stored != Status.Cancelled) return;
        if (block.timestamp <= _games[gameId].deadline || stakeOf[gameId][wallet] == Stake.None) return;

        assert(refundable(gameId, wallet));
    }

    /// @notice P6. A deposit is taken only in an open game, from a wallet that has none there, and is the buy-in.
    function depositIsTakenOnce(uint256 gameId, address wallet) external {
        bool allowed = _status(gameId) == Status.Open && stakeOf[gameId][wallet] == Stake.None;
        uint256 amount = _hold(gameId, wallet);

        assert(allowed && amount == _games[gameId].buyIn && stakeOf[gameId][wallet] == Stake.Held);
    }

    /// @notice P7. A refund is the whole buy-in, and leaves nothing to refund.
    function refundIsGivenOnce(uint256 gameId, address wallet) external {
        uint256 amount = _release(gameId, wallet);

        assert(amount == _games[gameId].buyIn && !refundable(gameId, wallet));
    }

    /// @notice P8. Whenever the keys are set, they are two different addresses, and neither is zero.
    function keysAreTwo(address newOperator, address newApprover) external {
        _setKeys(newOperator, newApprover);

        assert(operator != approver && operator != address(0) && approver != address(0));
    }

    /// @notice P9. If the guard of a return passes, then all that left was surplus, whichever address moved it.
    function onlySurplusLeaves(uint256 balanceBefore, uint256 balanceAfter) external view {
        uint256 surplus = balanceBefore > owed ? balanceBefore - owed : 0;
        _requireCovered(balanceAfter);

        assert(balanceAfter >= owed);
        assert(balanceAfter >= balanceBefore || balanceBefore - balanceAfter <= surplus);
    }

    /// @notice P10. A deposit adds exactly its buy-in to what is owed.
    function depositIsOwed(uint256 gameId, address wallet) external {
        uint256 before = owed;
        // The checker lets a sum wrap, where the escrow reverts.
        if (before + _games[gameId].buyIn > type(uint160).max) return;
        uint256 amount = _hold(gameId, wallet);

        assert(owed == before + amount);
    }

    /// @notice P11. A refund takes exactly its buy-in from what is owed.
    function refundIsOwedNoMore(uint256 gameId, address wallet) external {
        uint256 before = owed;
        if (before < _games[gameId].buyIn) return;
        uint256 amount = _release(gameId, wallet);

        assert(owed == before - amount);
    }

    /// @dev The induction's hypothesis: what the first `count` winners get together.
    function _paidTo(uint256 count, uint256 prize, uint256 winners) private pure returns (uint256) {
        uint256 remainder = prize % winners;
        return count * (prize / winners) + (count < remainder ? count : remainder);
    }
}
