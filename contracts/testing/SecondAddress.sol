// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {HostileToken} from "./HostileToken.sol";

/// @notice Another address for the balances of a token, as TUSD once had. A sweep that compares addresses misses it.
contract SecondAddress {
    HostileToken private immutable _token;

    constructor(HostileToken token) {
        _token = token;
    }

    function transfer(address to, uint256 value) external returns (bool) {
        _token.move(msg.sender, to, value);
        return true;
    }
}
