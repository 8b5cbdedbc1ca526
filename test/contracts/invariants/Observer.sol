// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IslandEscrow} from "../../../contracts/IslandEscrow.sol";
import {TestUSDC} from "../../../contracts/testing/TestUSDC.sol";
import {VM, IVm} from "./IVm.sol";

/// @notice Makes the calls to the escrow, and notes what they did. It leaves the judging to the invariants.
abstract contract Observer {
    IslandEscrow public immutable escrow;
    TestUSDC public immutable usdc;

    /// @notice Calls that succeeded, the constructor included, and the block of the last.
    uint256 public calls = 1;
    uint256 public lastBlock = block.number;
    /// @notice Calls that did not end in one `Activity`, with the next serial and a link to the call before.
    uint256 public brokenLinks;
    /// @notice Calls that succeeded against the rules.
    uint256 public forbiddenCalls;
    /// @notice Credits for an account that the token would have paid.
    uint256 public needlessCredits;

    mapping(uint256 gameId => mapping(address wallet => uint256)) public deposits;
    mapping(uint256 gameId => mapping(address wallet => uint256)) public refunds;
    mapping(bytes4 selector => mapping(bool success => uint256)) public attempts;

    error UnexpectedRevert(bytes call, bytes reason);

    constructor(IslandEscrow escrow_) {
        escrow = escrow_;
        usdc = TestUSDC(address(escrow_.token()));
    }

    /// @notice What an account has, or can claim.
    function wealthOf(address account) public view returns (uint256) {
        return usdc.balanceOf(account) + escrow.creditOf(account);
    }

    function _canMove(address account) internal view returns (bool) {
        return !usdc.paused() && !usdc.isBlacklisted(account);
    }

    /// @param allowed Whether the rules allow the call. If they do and it reverts, the run fails.
    function _attempt(address sender, bytes memory call, bool allowed) internal returns (bool) {
        VM.recordLogs();
        VM.prank(sender);
        (bool success, bytes memory reason) = address(escrow).call(call);
        IVm.Log[] memory logs = VM.getRecordedLogs();

        require(success || !allowed, UnexpectedRevert(call, reason));
        ++attempts[bytes4(call)][success];
        if (!success) return false;

        if (!allowed) ++forbiddenCalls;
        _noteLink(logs);
        for (uint256 i = 0; i < logs.length; ++i) _noteMoney(logs[i]);
        return true;
    }

    function _noteLink(IVm.Log[] memory logs) private {
        ++calls;
        for (uint256 i = 0; i < logs.length; ++i) {
            bool isLink = logs[i].topics[0] == IslandEscrow.Activity.selector;
            if (isLink != (i == logs.length - 1)) ++brokenLinks;
            if (isLink && keccak256(logs[i].data) != keccak256(abi.encode(calls, lastBlock))) ++brokenLinks;
        }
        lastBlock = block.number;
    }

    function _noteMoney(IVm.Log memory log) private {
        if (log.topics.length != 3) return;
        (bytes32 kind, uint256 gameId) = (log.topics[0], uint256(log.topics[1]));
        address account = address(uint160(uint256(log.topics[2])));

        if (kind == IslandEscrow.Deposited.selector) ++deposits[gameId][account];
        if (kind == IslandEscrow.Refunded.selector) ++refunds[gameId][account];
        if (kind == IslandEscrow.Credited.selector && _canMove(account)) ++needlessCredits;
    }
}
