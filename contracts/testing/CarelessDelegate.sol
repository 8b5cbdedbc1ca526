// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IERC1271} from "@openzeppelin/contracts/interfaces/IERC1271.sol";

/// @notice Code that an EIP-7702 account might delegate to. It finds every signature valid, or none.
contract CarelessDelegate is IERC1271 {
    bool private immutable approvesAll;

    constructor(bool approvesAll_) {
        approvesAll = approvesAll_;
    }

    function isValidSignature(bytes32, bytes calldata) external view returns (bytes4) {
        return approvesAll ? IERC1271.isValidSignature.selector : bytes4(0);
    }
}
