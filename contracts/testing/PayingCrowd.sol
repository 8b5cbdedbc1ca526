// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Crowd} from "./Crowd.sol";

/// @notice A Crowd whose games can end. As the token, it logs each payout, which a sync checks.
contract PayingCrowd is Crowd {
    event Transfer(address indexed from, address indexed to, uint256 value);

    function transfer(address to, uint256 value) external returns (bool) {
        emit Transfer(msg.sender, to, value);
        return true;
    }
}
