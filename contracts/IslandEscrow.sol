// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {ReentrancyGuardTransient} from "@openzeppelin/contracts/utils/ReentrancyGuardTransient.sol";
import {ECDSA} from "@openzeppelin/contracts/utils/cryptography/ECDSA.sol";
import {EIP712} from "@openzeppelin/contracts/utils/cryptography/EIP712.sol";
import {SignatureChecker} from "@openzeppelin/contracts/utils/cryptography/SignatureChecker.sol";

/// @dev ERC-20 with the one EIP-3009 call that the escrow uses, in the `bytes` form that smart wallets can sign.
interface IUSDC is IERC20 {
    function receiveWithAuthorization(
        address from,
        address to,
        uint256 value,
        uint256 validAfter,
        uint256 validBefore,
        bytes32 nonce,
        bytes calldata signature
    ) external;
}

/// @title IslandEscrow
/// @notice Holds the buy-ins of paid games. A deposit leaves in one of two ways: as a 100% refund to its depositor, or
/// in a settlement, which pays 90% of the pot to seated depositors of that game and 10% to the fee recipient. A
/// settlement takes both the operator's transaction and the approver's signature. A game that is not settled by its
/// deadline expires, and its players refund themselves with nobody's help.
///
///     None --open--> Open --lock--> Locked --settle--> Settled
///                      `------+------'
///                             |--cancel--> Cancelled
///                             `--after its deadline--> Expired
///
/// Tokens sent here by a plain `transfer` belong to no game. Both keys together can send them back, or anywhere else.
/// @dev The token is assumed to move exactly the amount asked, or nothing and say so: no fee on transfer, no rebasing,
/// and no fallback that would swallow `receiveWithAuthorization`. It may pause, freeze, return false or call back.
contract IslandEscrow is EIP712, ReentrancyGuardTransient {
    using SafeERC20 for IERC20;
    using SafeERC20 for IUSDC;

    /// @dev Expired is never stored: `_status` derives it from the clock.
    enum Status {
        None,
        Open,
        Locked,
        Settled,
        Cancelled,
        Expired
    }

    /// @dev Held is a deposit without a seat. A seat stays Seated after the settlement that spent it.
    enum Stake {
        None,
        Held,
        Seated
    }

    struct Game {
        Status status;
        uint8 seats;
        uint64 deadline;
        uint128 buyIn;
    }

    uint256 public constant MAX_SEATS = 32;
    uint256 public constant MAX_BUY_IN = type(uint128).max;
    uint256 public constant OPEN_PERIOD = 30 days;
    uint256 public constant LOCKED_PERIOD = 7 days;

    /// @dev The code of an EIP-7702 account is 0xef0100 and its delegate's address.
    uint256 private constant DELEGATION_SIZE = 23;
    bytes32 private constant SETTLEMENT_TYPEHASH = keccak256(
        "Settlement(uint256 gameId,address[] winners,uint256 prize,uint256 fee,bytes32 resultHash)"
    );
    bytes32 private constant ROTATION_TYPEHASH = keccak256(
        "Rotation(address operator,address approver,uint256 nonce,uint256 deadline)"
    );
    bytes32 private constant RETURN_TYPEHASH = keccak256(
        "Return(bytes32 transferHash,uint256 transferIndex,address asset,address wallet,uint256 amount)"
    );

    IUSDC public immutable token;
    address public immutable feeRecipient;

    /// @notice The sum of all deposits, pots and credits. Whatever the escrow holds above it is a surplus.
    /// @dev It shares the slot that every call writes. 160 bits hold four billion deposits of MAX_BUY_IN. No cast to
    /// them loses a bit: each is of a buy-in, of at most MAX_SEATS buy-ins, or of a credit that this sum includes.
    uint160 public owed;
    uint48 private _activityCount;
    uint48 private _activityBlock;
    /// @notice Opens, locks, cancels and settles games. Alone, it can force a refund or delay one, but pay nobody.
    address public operator;
    /// @notice Signs each settlement and each return. Alone, it can do nothing.
    address public approver;
    uint96 public rotationNonce;

    /// @notice What an account was due but could not receive, and can `claim`.
    mapping(address account => uint256) public creditOf;
    mapping(uint256 gameId => mapping(address wallet => Stake)) public stakeOf;
    mapping(uint256 gameId => Game) internal _games;
    /// @notice The transfers that `returnTransfer` has undone.
    mapping(bytes32 transferHash => mapping(uint256 transferIndex => bool)) public returned;

    event Opened(uint256 indexed gameId, address indexed referee, uint256 buyIn, uint256 deadline);
    event Deposited(uint256 indexed gameId, address indexed wallet, uint256 amount);
    event Locked(uint256 indexed gameId, address[] seated, uint256 pot, uint256 deadline);
    event Settled(
        uint256 indexed gameId,
        address[] winners,
        uint256 prize,
        address feeRecipient,
        uint256 fee,
        bytes32 resultHash
    );
    event Cancelled(uint256 indexed gameId);
    event Refunded(uint256 indexed gameId, address indexed wallet, uint256 amount);
    /// @notice A payment of the `Settled` or `Refunded` before it could not be delivered, and became a credit.
    event Credited(uint256 indexed gameId, address indexed account, uint256 amount);
    event Claimed(address indexed account, uint256 amount);
    event Returned(
        bytes32 indexed transferHash,
        uint256 transferIndex,
        address asset,
        address indexed wallet,
        uint256 amount
    );
    event Rotated(address indexed operator, address indexed approver);
    /// @notice Ends every call that changes state: its serial number, from 1, and the block of the call before it. An
    /// indexer follows these links back from `activity()`, and has the whole history when no serial is missing.
    event Activity(uint256 count, uint256 previousBlock);

    error ZeroAddress();
    error SameKey(address key);
    error NotOperator(address caller, address operator);
    error WrongStatus(uint256 gameId, Status status);
    error BadBuyIn(uint256 buyIn, uint256 max);
    error AlreadyDeposited(uint256 gameId, address wallet);
    error BadSeatCount(uint256 count, uint256 max);
    error CannotSeat(uint256 gameId, address wallet, Stake stake);
    error NoWinners(uint256 gameId);
    error WinnersNotAscending(address previous, address winner);
    error NotSeated(uint256 gameId, address wallet);
    error BadSignature(address signer, bytes32 digest);
    error NotRefundable(uint256 gameId, address wallet);
    error NothingToRefund(uint256 gameId);
    error NoCredit(address account);
    error AlreadyReturned(bytes32 transferHash, uint256 transferIndex);
    error NotCovered(uint256 balance, uint256 owed);
    error RotationExpired(uint256 deadline, uint256 timestamp);

    modifier onlyOperator() {
        require(msg.sender == operator, NotOperator(msg.sender, operator));
        _;
    }

    /// @dev `Activity` comes last, so a list of logs that was cut short in the middle of a call lacks it.
    /// 48 bits last for more than a million years of Base's 200 ms blocks.
    modifier recorded() {
        _;
        emit Activity(++_activityCount, _activityBlock);
        _activityBlock = uint48(block.number);
    }

    constructor(
        address token_,
        address feeRecipient_,
        address operator_,
        address approver_
    ) EIP712("IslandEscrow", "1") recorded {
        require(token_ != address(0) && feeRecipient_ != address(0), ZeroAddress());

        token = IUSDC(token_);
        feeRecipient = feeRecipient_;
        _setKeys(operator_, approver_);
    }

    // ---------------------------------------------- A game, in order ----------------------------------------------

    /// @notice Opens a game for deposits. An id is used once, for ever.
    /// @param referee Has no power here. It is published so that players know their judge before they pay.
    function open(uint256 gameId, uint256 buyIn, address referee) external nonReentrant onlyOperator recorded {
        _requireStatus(gameId, Status.None);
        require(buyIn != 0 && buyIn <= MAX_BUY_IN, BadBuyIn(buyIn, MAX_BUY_IN));

        uint256 deadline = block.timestamp + OPEN_PERIOD;
        _games[gameId] = Game({status: Status.Open, seats: 0, deadline: uint64(deadline), buyIn: uint128(buyIn)});

        emit Opened(gameId, referee, buyIn, deadline);
    }

    /// @notice Pays the buy-in from the caller's allowance. It can be taken back at any time until it is seated.
    function deposit(uint256 gameId) external nonReentrant recorded {
        uint256 buyIn = _hold(gameId, msg.sender);

        token.safeTransferFrom(msg.sender, address(this), buyIn);
    }

    /// @notice Pays the buy-in with `wallet`'s EIP-3009 signature, so that someone else can pay the gas.
    /// @dev The token checks the signature. Its nonce is fixed, so it fits one game, and a wallet's second one is void.
    /// One that was never used stays good until `validBefore`, even after a deposit by allowance and its refund.
    function depositWithAuthorization(
        uint256 gameId,
        address wallet,
        uint256 validBefore,
        bytes calldata signature
    ) external nonReentrant recorded {
        uint256 buyIn = _hold(gameId, wallet);

        token.receiveWithAuthorization(wallet, address(this), buyIn, 0, validBefore, depositNonce(gameId), signature);
    }

    /// @notice Seats the players, and so fixes the pot. Deposits left without a seat stay refundable.
    function lock(uint256 gameId, address[] calldata seated) external nonReentrant onlyOperator recorded {
        Game storage game = _requireStatus(gameId, Status.Open);
        require(seated.length != 0 && seated.length <= MAX_SEATS, BadSeatCount(seated.length, MAX_SEATS));

        for (uint256 i = 0; i < seated.length; ++i) {
            // A wallet listed twice is already Seated the second time.
            Stake stake = stakeOf[gameId][seated[i]];
            require(stake == Stake.Held, CannotSeat(gameId, seated[i], stake));
            stakeOf[gameId][seated[i]] = Stake.Seated;
        }
        uint256 deadline = block.timestamp + LOCKED_PERIOD;
        game.status = Status.Locked;
        game.seats = uint8(seated.length);
        game.deadline = uint64(deadline);

        emit Locked(gameId, seated, _pot(game), deadline);
    }

    /// @notice Pays out the whole pot: the prize to `winners` in equal shares, and the fee to the fee recipient.
    /// @param winners Seated wallets in strictly ascending order, which rules out repeats and so a list past MAX_SEATS.
    /// @param resultHash The digest of the referee's signed result, which ties the payout to it in public.
    /// @param approval The approver's signature of `settlementDigest`. It needs no nonce: a game settles once.
    function settle(
        uint256 gameId,
        address[] calldata winners,
        bytes32 resultHash,
        bytes calldata approval
    ) external nonReentrant onlyOperator recorded {
        Game storage game = _requireStatus(gameId, Status.Locked);
        require(winners.length != 0, NoWinners(gameId));
        for (uint256 i = 0; i < winners.length; ++i) {
            if (i != 0) require(winners[i - 1] < winners[i], WinnersNotAscending(winners[i - 1], winners[i]));
            require(stakeOf[gameId][winners[i]] == Stake.Seated, NotSeated(gameId, winners[i]));
        }
        _requireSignature(approver, settlementDigest(gameId, winners, resultHash), approval);

        game.status = Status.Settled;
        owed -= uint160(_pot(game));

        (uint256 prize, uint256 fee) = _split(_pot(game));
        emit Settled(gameId, winners, prize, feeRecipient, fee, resultHash);

        for (uint256 i = 0; i < winners.length; ++i) {
            _payOrCredit(gameId, winners[i], _share(prize, winners.length, i));
        }
        _payOrCredit(gameId, feeRecipient, fee);
    }

    // ------------------------------------------------ The ways out ------------------------------------------------

    /// @notice Ends a game with no winner and no fee. Every deposit becomes refundable.
    function cancel(uint256 gameId) external nonReentrant onlyOperator recorded {
        Status status = _status(gameId);
        require(status == Status.Open || status == Status.Locked, WrongStatus(gameId, status));

        _games[gameId].status = Status.Cancelled;

        emit Cancelled(gameId);
    }

    /// @notice Gives the caller's whole deposit back. If the token refuses, the call reverts and the deposit stays.
    function refund(uint256 gameId) external nonReentrant recorded {
        require(refundable(gameId, msg.sender), NotRefundable(gameId, msg.sender));

        uint256 buyIn = _release(gameId, msg.sender);

        token.safeTransfer(msg.sender, buyIn);
    }

    /// @notice Refunds each of `wallets` that is refundable, to that wallet, and skips the rest.
    /// @dev While the game is open this is the operator's alone, or a stranger could empty the table.
    function refundFor(uint256 gameId, address[] calldata wallets) external nonReentrant recorded {
        if (_status(gameId) == Status.Open) require(msg.sender == operator, NotOperator(msg.sender, operator));

        bool refunded = false;
        for (uint256 i = 0; i < wallets.length; ++i) {
            if (!refundable(gameId, wallets[i])) continue;
            refunded = true;
            _payOrCredit(gameId, wallets[i], _release(gameId, wallets[i]));
        }
        require(refunded, NothingToRefund(gameId));
    }

    /// @notice Sends `account` its credit. Anyone may call, since the money can go nowhere else.
    function claim(address account) external nonReentrant recorded {
        uint256 amount = creditOf[account];
        require(amount != 0, NoCredit(account));

        creditOf[account] = 0;
        owed -= uint160(amount);

        emit Claimed(account, amount);

        token.safeTransfer(account, amount);
    }

    // -------------------------------------------- Money sent by mistake -------------------------------------------

    /// @notice Undoes one plain transfer to the escrow: sends `amount` of the token `asset` back to `wallet`.
    /// @dev A contract cannot read a past transfer, so both keys vouch for it, and the event lets anyone check them.
    /// For the same reason `wallet` and `amount` are not checked: no check could tell a wrong one from the right one.
    /// @param transferHash The transaction that made the transfer.
    /// @param transferIndex The place of its `Transfer` among the logs of that transaction's receipt, from 0.
    /// @param approval The approver's signature of `returnDigest`. It needs no nonce: a transfer is returned once.
    function returnTransfer(
        bytes32 transferHash,
        uint256 transferIndex,
        address asset,
        address wallet,
        uint256 amount,
        bytes calldata approval
    ) external nonReentrant onlyOperator recorded {
        require(!returned[transferHash][transferIndex], AlreadyReturned(transferHash, transferIndex));
        _requireSignature(approver, returnDigest(transferHash, transferIndex, asset, wallet, amount), approval);

        returned[transferHash][transferIndex] = true;

        emit Returned(transferHash, transferIndex, asset, wallet, amount);

        IERC20(asset).safeTransfer(wallet, amount);
        // Afterwards, and whatever the asset: a token can have a second address that moves the same balance.
        _requireCovered(token.balanceOf(address(this)));
    }

    // ---------------------------------------------------- Keys ----------------------------------------------------

    /// @notice Replaces either key or both, up to and including `deadline`. Both current keys sign `rotationDigest`,
    /// so neither can replace the other.
    function rotate(
        address newOperator,
        address newApprover,
        uint256 deadline,
        bytes calldata operatorSignature,
        bytes calldata approverSignature
    ) external nonReentrant recorded {
        require(block.timestamp <= deadline, RotationExpired(deadline, block.timestamp));
        bytes32 digest = rotationDigest(newOperator, newApprover, deadline);
        _requireSignature(operator, digest, operatorSignature);
        _requireSignature(approver, digest, approverSignature);

        ++rotationNonce;
        _setKeys(newOperator, newApprover);
    }

    // --------------------------------------------------- Views ----------------------------------------------------

    /// @notice A game as it stands now. `seats` is 0 until the lock; `deadline` is the last second before it expires.
    function getGame(
        uint256 gameId
    ) external view returns (Status status, uint256 buyIn, uint256 seats, uint256 deadline) {
        Game storage game = _games[gameId];
        return (_status(gameId), game.buyIn, game.seats, game.deadline);
    }

    /// @notice The serial number and the block of the latest `Activity`.
    function activity() external view returns (uint256 count, uint256 lastBlock) {
        return (_activityCount, _activityBlock);
    }

    /// @notice True for a deposit without a seat at any time, and for a seated one once its game is called off.
    function refundable(uint256 gameId, address wallet) public view returns (bool) {
        Stake stake = stakeOf[gameId][wallet];
        if (stake != Stake.Seated) return stake == Stake.Held;
        Status status = _status(gameId);
        return status == Status.Cancelled || status == Status.Expired;
    }

    /// @notice The EIP-3009 nonce that a deposit into `gameId` is signed with.
    function depositNonce(uint256 gameId) public view returns (bytes32) {
        return keccak256(abi.encode(address(this), gameId));
    }

    /// @notice The EIP-712 digest that the approver signs to settle a locked game.
    function settlementDigest(
        uint256 gameId,
        address[] calldata winners,
        bytes32 resultHash
    ) public view returns (bytes32) {
        (uint256 prize, uint256 fee) = _split(_pot(_games[gameId]));
        bytes32 winnersHash = keccak256(abi.encodePacked(winners));
        bytes memory message = abi.encode(SETTLEMENT_TYPEHASH, gameId, winnersHash, prize, fee, resultHash);
        return _hashTypedDataV4(keccak256(message));
    }

    /// @notice The EIP-712 digest that the approver signs to return a transfer.
    function returnDigest(
        bytes32 transferHash,
        uint256 transferIndex,
        address asset,
        address wallet,
        uint256 amount
    ) public view returns (bytes32) {
        bytes memory message = abi.encode(RETURN_TYPEHASH, transferHash, transferIndex, asset, wallet, amount);
        return _hashTypedDataV4(keccak256(message));
    }

    /// @notice The EIP-712 digest that both keys sign for the next rotation.
    function rotationDigest(address newOperator, address newApprover, uint256 deadline) public view returns (bytes32) {
        bytes memory message = abi.encode(ROTATION_TYPEHASH, newOperator, newApprover, rotationNonce, deadline);
        return _hashTypedDataV4(keccak256(message));
    }

    // ------------------------------------------------- Arithmetic -------------------------------------------------

    /// @dev The fee rounds down, in the players' favour.
    function _split(uint256 pot) internal pure returns (uint256 prize, uint256 fee) {
        fee = pot / 10;
        prize = pot - fee;
    }

    /// @dev What does not divide goes to the first winners, one unit each, so no dust stays behind.
    function _share(uint256 prize, uint256 winners, uint256 index) internal pure returns (uint256) {
        return prize / winners + (index < prize % winners ? 1 : 0);
    }

    function _pot(Game storage game) internal view returns (uint256) {
        return uint256(game.buyIn) * game.seats;
    }

    // -------------------------------------------------- Internals -------------------------------------------------

    /// @dev Both ways in pass through here, so they have the same checks.
    function _hold(uint256 gameId, address wallet) internal returns (uint256 buyIn) {
        buyIn = _requireStatus(gameId, Status.Open).buyIn;
        require(stakeOf[gameId][wallet] == Stake.None, AlreadyDeposited(gameId, wallet));

        stakeOf[gameId][wallet] = Stake.Held;
        owed += uint160(buyIn);

        emit Deposited(gameId, wallet, buyIn);
    }

    /// @dev The caller has checked `refundable`, and pays what this returns.
    function _release(uint256 gameId, address wallet) internal returns (uint256 buyIn) {
        buyIn = _games[gameId].buyIn;

        stakeOf[gameId][wallet] = Stake.None;
        owed -= uint160(buyIn);

        emit Refunded(gameId, wallet, buyIn);
    }

    /// @dev One frozen address must not block the others. A caller who starves the transfer of gas gains nothing:
    /// the 1/64 kept back cannot pay for the credit, and a credit is owed to the same account anyway.
    function _payOrCredit(uint256 gameId, address account, uint256 amount) internal {
        if (amount == 0 || token.trySafeTransfer(account, amount)) return;

        creditOf[account] += amount;
        owed += uint160(amount);

        emit Credited(gameId, account, amount);
    }

    function _setKeys(address newOperator, address newApprover) internal {
        require(newOperator != address(0) && newApprover != address(0), ZeroAddress());
        require(newOperator != newApprover, SameKey(newOperator));

        operator = newOperator;
        approver = newApprover;

        emit Rotated(newOperator, newApprover);
    }

    function _status(uint256 gameId) internal view returns (Status) {
        Game storage game = _games[gameId];
        bool live = game.status == Status.Open || game.status == Status.Locked;
        return live && block.timestamp > game.deadline ? Status.Expired : game.status;
    }

    function _requireStatus(uint256 gameId, Status expected) internal view returns (Game storage) {
        Status status = _status(gameId);
        require(status == expected, WrongStatus(gameId, status));
        return _games[gameId];
    }

    function _requireCovered(uint256 balance) internal view {
        require(balance >= owed, NotCovered(balance, owed));
    }

    /// @dev ECDSA first, and ERC-1271 only for a real contract such as a Safe. An EIP-7702 account is never asked,
    /// because a careless delegate would approve anything, or nothing. A failed recovery gives the zero address, which
    /// is never a key.
    function _requireSignature(address signer, bytes32 digest, bytes calldata signature) internal view {
        (address recovered, , ) = ECDSA.tryRecoverCalldata(digest, signature);
        if (recovered == signer) return;

        require(signer.code.length > DELEGATION_SIZE, BadSignature(signer, digest));
        bool signed = SignatureChecker.isValidERC1271SignatureNowCalldata(signer, digest, signature);
        require(signed, BadSignature(signer, digest));
    }
}
