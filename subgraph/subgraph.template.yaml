# `npm run subgraph` fills this in from a deployment record, as subgraph.yaml.
specVersion: 1.2.0
description: The games, deposits and payouts of an island-escrow contract.
indexerHints:
  prune: auto
schema:
  file: ./schema.graphql
dataSources:
  - kind: ethereum
    name: IslandEscrow
    network: $network
    source:
      abi: IslandEscrow
      address: "$escrow"
      startBlock: $blockNumber
    mapping:
      kind: ethereum/events
      apiVersion: 0.0.9
      language: wasm/assemblyscript
      file: ./src/mapping.ts
      entities: [Game, Deposit, Payout, Credit, Return, Escrow]
      abis:
        - name: IslandEscrow
          file: ./abi.json
      eventHandlers:
        - event: Opened(indexed uint256,indexed address,uint256,uint256)
          handler: handleOpened
        - event: Deposited(indexed uint256,indexed address,uint256)
          handler: handleDeposited
        - event: Locked(indexed uint256,address[],uint256,uint256)
          handler: handleLocked
        - event: Settled(indexed uint256,address[],uint256,address,uint256,bytes32)
          handler: handleSettled
        - event: Cancelled(indexed uint256)
          handler: handleCancelled
        - event: Refunded(indexed uint256,indexed address,uint256)
          handler: handleRefunded
        - event: Credited(indexed uint256,indexed address,uint256)
          handler: handleCredited
        - event: Claimed(indexed address,uint256)
          handler: handleClaimed
        - event: Returned(indexed bytes32,uint256,address,indexed address,uint256)
          handler: handleReturned
        - event: Rotated(indexed address,indexed address)
          handler: handleRotated
        - event: Activity(uint256,uint256)
          handler: handleActivity
