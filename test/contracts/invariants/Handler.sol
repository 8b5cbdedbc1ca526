// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Arrays} from "@openzeppelin/contracts/utils/Arrays.sol";
import {MessageHashUtils} from "@openzeppelin/contracts/utils/cryptography/MessageHashUtils.sol";
import {IslandEscrow as Escrow} from "../../../contracts/IslandEscrow.sol";
import {HostileToken} from "../../../contracts/testing/HostileToken.sol";
import {SecondAddress} from "../../../contracts/testing/SecondAddress.sol";
import {Observer} from "./Observer.sol";
import {VM} from "./IVm.sol";

/// @notice The fuzzer's moves, and a model of the rules that is kept apart from the escrow's storage. Each move draws
/// its arguments from its seed: mostly ones that the rules allow, and now and then a wrong caller, key, game or wallet.
contract Handler is Observer {
    struct Game {
        Escrow.Status status;
        uint256 buyIn;
        uint256 deadline;
        uint256 seats;
        bool hadBothKeys;
        uint256 prizePaid;
        uint256 feePaid;
    }

    uint256 private constant WALLETS = 10;
    uint256 private constant FUNDS = 2 ** 160;

    uint256 public gameCount;
    /// @notice The USDC that came by plain transfers, less what was returned.
    uint256 public surplus;
    address public operator;
    address public approver;
    /// @notice What each account's balance and credit should add up to.
    mapping(address account => uint256) public due;
    mapping(uint256 gameId => mapping(address wallet => Escrow.Stake)) public stakeOf;

    address[] private _wallets;
    mapping(uint256 gameId => Game) private _games;
    mapping(address account => uint256) private _keyOf;
    mapping(bytes32 transferHash => mapping(uint256 transferIndex => bool)) private _returned;
    address private immutable _secondAddress;
    HostileToken private immutable _otherToken = new HostileToken();
    uint256 private _entropy;

    modifier move(uint256 seed) {
        _entropy = seed;
        _;
    }

    /// @dev The escrow's operator and approver have the private keys 1 and 2.
    constructor(Escrow escrow_) Observer(escrow_) {
        (operator, approver) = (_account(1), _account(2));
        _secondAddress = address(new SecondAddress(HostileToken(address(usdc))));
        address[] memory players = new address[](WALLETS);
        for (uint256 i = 0; i < WALLETS; ++i) {
            players[i] = _account(100 + i);
            due[players[i]] = FUNDS;
            usdc.mint(players[i], FUNDS);
            VM.prank(players[i]);
            usdc.approve(address(escrow), type(uint256).max);
        }
        _wallets = Arrays.sort(players);
    }

    // ------------------------------------------------- The escrow -------------------------------------------------

    function open(uint256 seed) external move(seed) {
        (uint256 id, address sender) = (_rarely() ? _someGame() : gameCount, _mostly(operator));
        uint256 buyIn = _pick([uint256(12), 1e9, 2 ** 128 + 2 ** 126][_pick(3)]);
        bool allowed = sender == operator && id == gameCount && buyIn != 0 && buyIn < 2 ** 128;

        if (!_attempt(sender, abi.encodeCall(Escrow.open, (id, buyIn, sender)), allowed)) return;
        if (id == gameCount) ++gameCount;
        Game storage game = _games[id];
        (game.status, game.buyIn, game.deadline) = (Escrow.Status.Open, buyIn, block.timestamp + 30 days);
    }

    function deposit(uint256 seed) external move(seed) {
        uint256 id = _someGameThatIs(Escrow.Status.Open);
        for (uint256 left = 1 + _pick(WALLETS); left > 0; --left) {
            address wallet = _someWallet();
            _deposit(id, wallet, wallet, abi.encodeCall(Escrow.deposit, (id)), true);
        }
    }

    function depositWithAuthorization(uint256 seed) external move(seed) {
        (uint256 id, address wallet) = (_someGameThatIs(Escrow.Status.Open), _someWallet());
        (address signer, uint256 validBefore) = (_mostly(wallet), block.timestamp + 1);
        bytes32 nonce = keccak256(abi.encode(escrow, id));
        bytes memory signature = _sign(signer, _authorizationDigest(wallet, _games[id].buyIn, validBefore, nonce));

        bytes memory call = abi.encodeCall(Escrow.depositWithAuthorization, (id, wallet, validBefore, signature));
        _deposit(id, wallet, _someWallet(), call, signer == wallet && !usdc.authorizationState(wallet, nonce));
    }

    function lock(uint256 seed) external move(seed) {
        (uint256 id, address sender) = (_someGameThatIs(Escrow.Status.Open), _mostly(operator));
        (address[] memory seated, bool valid) = _someWalletsThatAre(id, Escrow.Stake.Held);
        bool allowed = sender == operator && statusOf(id) == Escrow.Status.Open && valid;

        if (!_attempt(sender, abi.encodeCall(Escrow.lock, (id, seated)), allowed)) return;
        Game storage game = _games[id];
        (game.status, game.seats, game.deadline) = (Escrow.Status.Locked, seated.length, block.timestamp + 7 days);
        for (uint256 i = 0; i < seated.length; ++i) stakeOf[id][seated[i]] = Escrow.Stake.Seated;
    }

    function settle(uint256 seed) external move(seed) {
        uint256 id = _someGameThatIs(Escrow.Status.Locked);
        (address sender, address signer) = (_mostly(operator), _mostly(approver));
        (address[] memory winners, bool valid) = _someWalletsThatAre(id, Escrow.Stake.Seated);
        bytes memory approval = _sign(signer, escrow.settlementDigest(id, winners, bytes32(seed)));
        bytes memory call = abi.encodeCall(Escrow.settle, (id, winners, bytes32(seed), approval));
        bool bothKeys = sender == operator && signer == approver;
        (uint256 winnersHad, uint256 houseHad) = (_wealthOfAll(winners), wealthOf(escrow.feeRecipient()));

        if (!_attempt(sender, call, bothKeys && statusOf(id) == Escrow.Status.Locked && valid)) return;
        Game storage game = _games[id];
        (game.status, game.hadBothKeys) = (Escrow.Status.Settled, bothKeys);
        game.prizePaid += _wealthOfAll(winners) - winnersHad;
        game.feePaid += wealthOf(escrow.feeRecipient()) - houseHad;
        _award(game.buyIn * game.seats, winners);
    }

    function cancel(uint256 seed) external move(seed) {
        (uint256 id, address sender) = (_someGame(), _mostly(operator));
        bool allowed = sender == operator && _isLive(statusOf(id));

        if (_attempt(sender, abi.encodeCall(Escrow.cancel, (id)), allowed)) _games[id].status = Escrow.Status.Cancelled;
    }

    function refund(uint256 seed) external move(seed) {
        (uint256 id, address wallet) = (_someGame(), _someWallet());
        bool allowed = _refundable(id, wallet) && _canMove(wallet);

        if (_attempt(wallet, abi.encodeCall(Escrow.refund, (id)), allowed)) _refund(id, wallet);
    }

    function refundFor(uint256 seed) external move(seed) {
        (uint256 id, address sender) = (_someGame(), _pick(2) == 0 ? operator : _someWallet());
        address[] memory listed = new address[](_pick(WALLETS));
        bool anyRefundable = false;
        for (uint256 i = 0; i < listed.length; ++i) {
            listed[i] = _someWallet();
            if (_refundable(id, listed[i])) anyRefundable = true;
        }
        bool allowed = anyRefundable && (sender == operator || statusOf(id) != Escrow.Status.Open);

        if (!_attempt(sender, abi.encodeCall(Escrow.refundFor, (id, listed)), allowed)) return;
        for (uint256 i = 0; i < listed.length; ++i) if (_refundable(id, listed[i])) _refund(id, listed[i]);
    }

    function claim(uint256 seed) external move(seed) {
        address account = _someAccount();
        bool allowed = due[account] > usdc.balanceOf(account) && _canMove(account);

        _attempt(_someWallet(), abi.encodeCall(Escrow.claim, (account)), allowed);
    }

    /// @dev Of USDC, by either of its addresses: a part of the surplus, all of it, a unit more, or the whole balance.
    function returnUsdc(uint256 seed) external move(seed) {
        (address asset, address wallet) = (_pick(2) == 0 ? address(usdc) : _secondAddress, _someWallet());
        uint256 amount = [_pick(surplus + 1), surplus, surplus + 1, usdc.balanceOf(address(escrow))][_pick(4)];

        if (!_return(asset, wallet, amount, amount <= surplus && _canMove(wallet))) return;
        surplus -= amount;
        due[wallet] += amount;
    }

    /// @dev Of a token that may return false, and that tries to take a refund or a credit in the middle of the call.
    function returnOtherToken(uint256 seed) external move(seed) {
        (uint256 amount, bool refuses) = (_pick(1e9), _rarely());
        _otherToken.mint(address(escrow), amount);
        _otherToken.returnFalse(refuses);
        _otherToken.callBack(
            _pick(2) == 0
                ? abi.encodeCall(Escrow.refundFor, (_someGame(), _wallets))
                : abi.encodeCall(Escrow.claim, (_someAccount()))
        );

        _return(address(_otherToken), _someWallet(), amount, !refuses);
    }

    /// @dev Four keys take turns, so that roles swap and old keys come back.
    function rotate(uint256 seed) external move(seed) {
        (address newOperator, address newApprover) = (_account(1 + _pick(4)), _account(1 + _pick(4)));
        (address first, address second) = (_mostly(operator), _mostly(approver));
        uint256 deadline = block.timestamp - (_rarely() ? 1 : 0);
        bytes32 digest = escrow.rotationDigest(newOperator, newApprover, deadline);
        bytes memory call = abi.encodeCall(
            Escrow.rotate,
            (newOperator, newApprover, deadline, _sign(first, digest), _sign(second, digest))
        );
        bool allowed =
            first == operator && second == approver && deadline == block.timestamp && newOperator != newApprover;

        if (_attempt(_someWallet(), call, allowed) && allowed) (operator, approver) = (newOperator, newApprover);
    }

    // ------------------------------------------------- The world --------------------------------------------------

    function freezeOrThaw(uint256 seed) external move(seed) {
        if (_pick(3) == 0) usdc.blacklist(_someAccount());
        else usdc.unBlacklist(_someAccount());
    }

    function pauseOrResume(uint256 seed) external move(seed) {
        if (_rarely()) usdc.pause();
        else usdc.unpause();
    }

    function donate(uint256 seed) external move(seed) {
        (address wallet, uint256 amount) = (_someWallet(), _pick(1e9));
        if (!_canMove(wallet)) return;

        due[wallet] -= amount;
        surplus += amount;
        VM.prank(wallet);
        require(usdc.transfer(address(escrow), amount), "the donation failed");
    }

    /// @dev Up to a day, or to within a second of a deadline.
    function wait(uint256 seed) external move(seed) {
        uint256 deadline = _games[_someGame()].deadline;
        bool toDeadline = _pick(3) == 0 && deadline > block.timestamp;

        VM.warp(toDeadline ? deadline - 1 + _pick(3) : block.timestamp + _pick(1 days));
        VM.roll(block.number + _pick(1000));
    }

    // ------------------------------------------------- The model --------------------------------------------------

    function wallets() external view returns (address[] memory) {
        return _wallets;
    }

    function gameOf(uint256 id) external view returns (Game memory) {
        return _games[id];
    }

    function statusOf(uint256 id) public view returns (Escrow.Status) {
        Game storage game = _games[id];
        return _isLive(game.status) && game.deadline < block.timestamp ? Escrow.Status.Expired : game.status;
    }

    function _deposit(uint256 id, address wallet, address sender, bytes memory call, bool authorized) private {
        bool welcome = statusOf(id) == Escrow.Status.Open && stakeOf[id][wallet] == Escrow.Stake.None;

        if (!_attempt(sender, call, authorized && welcome && _canMove(wallet))) return;
        stakeOf[id][wallet] = Escrow.Stake.Held;
        due[wallet] -= _games[id].buyIn;
    }

    /// @dev There are few enough names of transfers for some to come twice.
    function _return(address asset, address wallet, uint256 amount, bool payable_) private returns (bool done) {
        (bytes32 hash, uint256 index) = (bytes32(_pick(16)), _pick(4));
        (address sender, address signer) = (_mostly(operator), _mostly(approver));
        bytes memory approval = _sign(signer, escrow.returnDigest(hash, index, asset, wallet, amount));
        bytes memory call = abi.encodeCall(Escrow.returnTransfer, (hash, index, asset, wallet, amount, approval));

        done = _attempt(sender, call, payable_ && sender == operator && signer == approver && !_returned[hash][index]);
        if (done) _returned[hash][index] = true;
    }

    function _refund(uint256 id, address wallet) private {
        stakeOf[id][wallet] = Escrow.Stake.None;
        due[wallet] += _games[id].buyIn;
    }

    /// @dev Not the escrow's formula: each winner in turn takes an equal part of what is left, rounded up.
    function _award(uint256 pot, address[] memory winners) private {
        uint256 left = (pot * 9 + 9) / 10;
        due[escrow.feeRecipient()] += pot - left;
        for (uint256 i = 0; i < winners.length; ++i) {
            uint256 waiting = winners.length - i;
            uint256 share = (left + waiting - 1) / waiting;
            due[winners[i]] += share;
            left -= share;
        }
    }

    function _refundable(uint256 id, address wallet) private view returns (bool) {
        bool calledOff = statusOf(id) == Escrow.Status.Cancelled || statusOf(id) == Escrow.Status.Expired;
        return stakeOf[id][wallet] == Escrow.Stake.Held || (stakeOf[id][wallet] == Escrow.Stake.Seated && calledOff);
    }

    function _isLive(Escrow.Status status) private pure returns (bool) {
        return status == Escrow.Status.Open || status == Escrow.Status.Locked;
    }

    function _wealthOfAll(address[] memory accounts) private view returns (uint256 sum) {
        for (uint256 i = 0; i < accounts.length; ++i) sum += wealthOf(accounts[i]);
    }

    // -------------------------------------------------- The dice --------------------------------------------------

    function _pick(uint256 choices) private returns (uint256) {
        _entropy = uint256(keccak256(abi.encode(_entropy)));
        return _entropy % choices;
    }

    function _rarely() private returns (bool) {
        return _pick(8) == 0;
    }

    /// @dev The right account, or rarely a key or a player that may be the wrong one.
    function _mostly(address right) private returns (address) {
        if (!_rarely()) return right;
        return _pick(2) == 0 ? _account(1 + _pick(4)) : _someWallet();
    }

    function _someWallet() private returns (address) {
        return _wallets[_pick(WALLETS)];
    }

    function _someAccount() private returns (address) {
        return _rarely() ? escrow.feeRecipient() : _someWallet();
    }

    /// @dev Any game, or the next id, which was never opened.
    function _someGame() private returns (uint256) {
        return _pick(gameCount + 1);
    }

    /// @dev Mostly the oldest game in that status, or just past its deadline in it.
    function _someGameThatIs(Escrow.Status status) private returns (uint256) {
        if (_rarely()) return _someGame();
        for (uint256 id = 0; id < gameCount; ++id) {
            if (_games[id].status == status && block.timestamp <= _games[id].deadline + 1) return id;
        }
        return _someGame();
    }

    /// @dev Most of the wallets with that stake, in ascending order. Rarely one is replaced, which may spoil the list.
    function _someWalletsThatAre(uint256 id, Escrow.Stake stake) private returns (address[] memory list, bool valid) {
        list = _wallets;
        uint256 length = 0;
        for (uint256 i = 0; i < WALLETS; ++i) {
            if (stakeOf[id][_wallets[i]] != stake || _pick(4) == 0) continue;
            list[length] = _wallets[i];
            ++length;
        }
        list = Arrays.slice(list, 0, length);
        if (length != 0 && _rarely()) list[_pick(length)] = _someWallet();
        list = Arrays.sort(list);

        valid = length != 0;
        for (uint256 i = 0; i < length; ++i) {
            if (stakeOf[id][list[i]] != stake || (i != 0 && list[i - 1] == list[i])) valid = false;
        }
    }

    // ------------------------------------------------- Signatures -------------------------------------------------

    function _account(uint256 key) private returns (address account) {
        account = VM.addr(key);
        _keyOf[account] = key;
    }

    function _sign(address signer, bytes32 digest) private view returns (bytes memory) {
        (uint8 v, bytes32 r, bytes32 s) = VM.sign(_keyOf[signer], digest);
        return abi.encodePacked(r, s, v);
    }

    function _authorizationDigest(
        address from,
        uint256 value,
        uint256 validBefore,
        bytes32 nonce
    ) private view returns (bytes32) {
        (bytes1 fields, string memory name, string memory version, , , , ) = usdc.eip712Domain();
        bytes32 domain = MessageHashUtils.toDomainSeparator(fields, name, version, block.chainid, address(usdc), 0);
        bytes32 typehash = keccak256(
            "ReceiveWithAuthorization(address from,address to,uint256 value,"
            "uint256 validAfter,uint256 validBefore,bytes32 nonce)"
        );
        bytes memory message = abi.encode(typehash, from, escrow, value, 0, validBefore, nonce);
        return MessageHashUtils.toTypedDataHash(domain, keccak256(message));
    }
}
