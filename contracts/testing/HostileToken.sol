// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {TestUSDC} from "./TestUSDC.sol";

/// @notice USDC after a bad upgrade: on request, its transfers return false, call back, or burn gas. It also
/// lets a `SecondAddress` move its balances.
contract HostileToken is TestUSDC {
    bool private _returnsFalse;
    bytes private _callback;
    uint256 private _gasToBurn;

    /// @param answer What the callback reverted with, or returned.
    event CalledBack(bool success, bytes answer);

    function returnFalse(bool on) external {
        _returnsFalse = on;
    }

    /// @notice The next transfer sends `data` to its caller, and goes on whatever comes of it.
    function callBack(bytes calldata data) external {
        _callback = data;
    }

    function burnGas(uint256 amount) external {
        _gasToBurn = amount;
    }

    function move(address from, address to, uint256 value) external {
        _transfer(from, to, value);
    }

    function transfer(address to, uint256 value) public override returns (bool) {
        return !_returnsFalse && super.transfer(to, value);
    }

    function transferFrom(address from, address to, uint256 value) public override returns (bool) {
        return !_returnsFalse && super.transferFrom(from, to, value);
    }

    function _update(address from, address to, uint256 value) internal override {
        super._update(from, to, value);

        uint256 start = gasleft();
        while (start - gasleft() < _gasToBurn) continue;

        bytes memory data = _callback;
        if (data.length == 0) return;
        delete _callback;
        // solhint-disable-next-line avoid-low-level-calls
        (bool success, bytes memory answer) = msg.sender.call(data);
        emit CalledBack(success, answer);
    }
}
