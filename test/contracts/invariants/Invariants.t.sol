// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IslandEscrow as Escrow} from "../../../contracts/IslandEscrow.sol";
import {HostileToken} from "../../../contracts/testing/HostileToken.sol";
import {TestUSDC} from "../../../contracts/testing/TestUSDC.sol";
import {Handler} from "./Handler.sol";
import {VM} from "./IVm.sol";

/// @notice The invariants of docs/contract.md, under the same numbers. Each is checked after every move of `Handler`.
contract Invariants {
    address private constant HOUSE = address(0xFEE);

    TestUSDC private usdc;
    Escrow private escrow;
    Handler private handler;
    address[] private wallets;
    /// @dev The wallets and the fee recipient.
    address[] private accounts;

    function setUp() external {
        usdc = new HostileToken();
        escrow = new Escrow(address(usdc), HOUSE, VM.addr(1), VM.addr(2));
        handler = new Handler(escrow);
        wallets = handler.wallets();
        accounts = wallets;
        accounts.push(HOUSE);
    }

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(handler);
    }

    function invariant_I1_theBalanceCoversAllDepositsAndCredits() external view {
        uint256 owed = 0;
        for (uint256 id = 0; id < handler.gameCount(); ++id) {
            (Escrow.Status status, uint256 buyIn, , ) = escrow.getGame(id);
            for (uint256 i = 0; i < wallets.length; ++i) {
                Escrow.Stake stake = escrow.stakeOf(id, wallets[i]);
                bool spent = stake == Escrow.Stake.Seated && status == Escrow.Status.Settled;
                if (stake != Escrow.Stake.None && !spent) owed += buyIn;
            }
        }
        for (uint256 i = 0; i < accounts.length; ++i) owed += escrow.creditOf(accounts[i]);

        require(usdc.balanceOf(address(escrow)) == owed + handler.surplus(), "I1: the balance is not what is owed");
        require(escrow.owed() == owed, "I1: the escrow has miscounted what it owes");
    }

    function invariant_I2_eachDepositLeavesOnce() external view {
        for (uint256 id = 0; id < handler.gameCount(); ++id) {
            bool settled = _statusOf(id) == Escrow.Status.Settled;
            for (uint256 i = 0; i < wallets.length; ++i) {
                uint256 spent = settled && handler.stakeOf(id, wallets[i]) == Escrow.Stake.Seated ? 1 : 0;
                bool playing = !settled && escrow.stakeOf(id, wallets[i]) != Escrow.Stake.None;
                uint256 inside = playing || escrow.refundable(id, wallets[i]) ? 1 : 0;
                uint256 accountedFor = handler.refunds(id, wallets[i]) + spent + inside;

                require(handler.deposits(id, wallets[i]) == accountedFor, "I2: a deposit is lost or counted twice");
            }
        }
    }

    function invariant_I3_aSettlementPaysExactlyThePot() external view {
        for (uint256 id = 0; id < handler.gameCount(); ++id) {
            Handler.Game memory game = handler.gameOf(id);
            uint256 pot = _statusOf(id) == Escrow.Status.Settled ? game.buyIn * game.seats : 0;

            require(game.prizePaid + game.feePaid == pot, "I3: the payments are not the pot");
            require(game.feePaid == pot / 10, "I3: the fee is not a tenth");
        }
    }

    function invariant_I4_noPayoutWithoutBothKeys() external view {
        for (uint256 id = 0; id < handler.gameCount(); ++id) {
            if (_statusOf(id) == Escrow.Status.Settled) require(handler.gameOf(id).hadBothKeys, "I4: one key settled");
        }
        require(escrow.operator() == handler.operator(), "I4: the operator changed against the rules");
        require(escrow.approver() == handler.approver(), "I4: the approver changed against the rules");
    }

    /// @dev Plays the way out from the present state, once Circle allows transfers, and then takes it back.
    function invariant_I5_everyoneGetsOutWithNoKey() external {
        uint256 present = VM.snapshotState();
        VM.warp(block.timestamp + 30 days + 1);
        usdc.unpause();

        for (uint256 i = 0; i < accounts.length; ++i) {
            usdc.unBlacklist(accounts[i]);
            uint256 expected = handler.due(accounts[i]) + _refundEverything(accounts[i]);
            if (escrow.creditOf(accounts[i]) != 0) escrow.claim(accounts[i]);

            require(usdc.balanceOf(accounts[i]) == expected, "I5: someone did not get all of their money");
        }
        require(usdc.balanceOf(address(escrow)) == handler.surplus(), "I5: money stayed behind");
        require(escrow.owed() == 0, "I5: the escrow still counts a debt");
        VM.revertToStateAndDelete(present);
    }

    function invariant_I6_theActivityChainHasNoGap() external view {
        (uint256 count, uint256 lastBlock) = escrow.activity();

        require(handler.brokenLinks() == 0, "I6: a call did not end in the right link");
        require(count == handler.calls() && lastBlock == handler.lastBlock(), "I6: activity() is not the last link");
    }

    function invariant_I7_everyAccountHasExactlyItsDue() external view {
        for (uint256 i = 0; i < accounts.length; ++i) {
            require(handler.wealthOf(accounts[i]) == handler.due(accounts[i]), "I7: an account has more or less");
        }
    }

    /// @dev A freeze that made a settlement or a batch of refunds revert would fail every invariant's run.
    function invariant_I8_aFrozenWalletDelaysOnlyItsOwnMoney() external view {
        require(handler.needlessCredits() == 0, "I8: an account that could be paid was credited");
    }

    function invariant_I9_callsAndStatusesFollowTheRules() external view {
        require(handler.forbiddenCalls() == 0, "I9: a forbidden call succeeded");
        for (uint256 id = 0; id <= handler.gameCount(); ++id) {
            require(_statusOf(id) == handler.statusOf(id), "I9: a game has the wrong status");
        }
    }

    /// @notice The invariants would also hold if the moves never got anywhere.
    function test_theMovesGetEveryCallAcceptedAndRefused() external {
        function(uint256) external[16] memory moves = [
            handler.open,
            handler.deposit,
            handler.depositWithAuthorization,
            handler.lock,
            handler.settle,
            handler.cancel,
            handler.refund,
            handler.refundFor,
            handler.claim,
            handler.returnUsdc,
            handler.returnOtherToken,
            handler.rotate,
            handler.freezeOrThaw,
            handler.pauseOrResume,
            handler.donate,
            handler.wait
        ];
        for (uint256 seed = 0; seed < 1000; ++seed)
            moves[uint256(keccak256(abi.encode(seed, "move"))) % moves.length](seed);

        bytes4[11] memory selectors = [
            Escrow.open.selector,
            Escrow.deposit.selector,
            Escrow.depositWithAuthorization.selector,
            Escrow.lock.selector,
            Escrow.settle.selector,
            Escrow.cancel.selector,
            Escrow.refund.selector,
            Escrow.refundFor.selector,
            Escrow.claim.selector,
            Escrow.returnTransfer.selector,
            Escrow.rotate.selector
        ];
        for (uint256 i = 0; i < selectors.length; ++i) {
            require(handler.attempts(selectors[i], true) >= 3, "a call was hardly ever accepted");
            require(handler.attempts(selectors[i], false) >= 3, "a call was hardly ever refused");
        }
    }

    function _refundEverything(address wallet) private returns (uint256 sum) {
        for (uint256 id = 0; id < handler.gameCount(); ++id) {
            Escrow.Stake stake = handler.stakeOf(id, wallet);
            if (stake == Escrow.Stake.None) continue;
            if (stake == Escrow.Stake.Seated && handler.statusOf(id) == Escrow.Status.Settled) continue;

            VM.prank(wallet);
            escrow.refund(id);
            sum += handler.gameOf(id).buyIn;
        }
    }

    function _statusOf(uint256 id) private view returns (Escrow.Status status) {
        (status, , , ) = escrow.getGame(id);
    }
}
