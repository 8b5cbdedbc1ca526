// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {EIP712} from "@openzeppelin/contracts/utils/cryptography/EIP712.sol";
import {SignatureChecker} from "@openzeppelin/contracts/utils/cryptography/SignatureChecker.sol";

/// @notice Stands in for USDC on a local chain: 6 decimals, freezing, pausing and EIP-3009, under the names that
/// Circle's token uses. Anyone can mint, freeze and pause.
contract TestUSDC is ERC20, EIP712 {
    bytes32 private constant RECEIVE_TYPEHASH = keccak256(
        "ReceiveWithAuthorization(address from,address to,uint256 value,"
        "uint256 validAfter,uint256 validBefore,bytes32 nonce)"
    );

    bool public paused;
    mapping(address account => bool) public isBlacklisted;
    mapping(address authorizer => mapping(bytes32 nonce => bool)) public authorizationState;

    event AuthorizationUsed(address indexed authorizer, bytes32 indexed nonce);

    error TokenPaused();
    error Frozen(address account);
    error CallerNotPayee(address caller, address payee);
    error AuthorizationOutOfTime(uint256 validAfter, uint256 validBefore);
    error AuthorizationAlreadyUsed(address authorizer, bytes32 nonce);
    error InvalidAuthorization(address authorizer);

    constructor() ERC20("USD Coin", "USDC") EIP712("USD Coin", "2") {}

    function mint(address to, uint256 value) external {
        _mint(to, value);
    }

    function blacklist(address account) external {
        isBlacklisted[account] = true;
    }

    function unBlacklist(address account) external {
        isBlacklisted[account] = false;
    }

    function pause() external {
        paused = true;
    }

    function unpause() external {
        paused = false;
    }

    function receiveWithAuthorization(
        address from,
        address to,
        uint256 value,
        uint256 validAfter,
        uint256 validBefore,
        bytes32 nonce,
        bytes calldata signature
    ) external {
        require(msg.sender == to, CallerNotPayee(msg.sender, to));
        require(
            validAfter < block.timestamp && block.timestamp < validBefore,
            AuthorizationOutOfTime(validAfter, validBefore)
        );
        require(!authorizationState[from][nonce], AuthorizationAlreadyUsed(from, nonce));
        bytes32 hash = keccak256(abi.encode(RECEIVE_TYPEHASH, from, to, value, validAfter, validBefore, nonce));
        require(
            SignatureChecker.isValidSignatureNow(from, _hashTypedDataV4(hash), signature),
            InvalidAuthorization(from)
        );

        authorizationState[from][nonce] = true;
        emit AuthorizationUsed(from, nonce);
        _transfer(from, to, value);
    }

    function version() external pure returns (string memory) {
        return "2";
    }

    function decimals() public pure override returns (uint8) {
        return 6;
    }

    /// @dev A frozen address can still approve, but nobody can during a pause.
    function _approve(address owner, address spender, uint256 value, bool emitEvent) internal override {
        require(!paused, TokenPaused());
        super._approve(owner, spender, value, emitEvent);
    }

    function _spendAllowance(address owner, address spender, uint256 value) internal override {
        require(!isBlacklisted[spender], Frozen(spender));
        super._spendAllowance(owner, spender, value);
    }

    function _update(address from, address to, uint256 value) internal virtual override {
        require(!paused, TokenPaused());
        require(!isBlacklisted[from], Frozen(from));
        require(!isBlacklisted[to], Frozen(to));
        super._update(from, to, value);
    }
}
