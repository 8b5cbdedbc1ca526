# Prometheus alert rules for a scrape job named island-escrow. operating.md says what to do about each.
groups:
  - name: island-escrow
    rules:
      - alert: IslandShortfall
        expr: island_escrow_surplus_usdc < 0
        labels: { severity: critical }
        annotations:
          summary: The escrow holds less than it owes.

      - alert: IslandForeignTransaction
        expr: time() - island_foreign_transaction_timestamp_seconds < 3600
        labels: { severity: critical }
        annotations:
          summary: The operator's key was used, and not by this oracle.

      - alert: IslandOracleDown
        expr: up{job="island-escrow"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The oracle does not answer.

      - alert: IslandIndexLag
        expr: island_index_lag_seconds > 120
        labels: { severity: critical }
        annotations:
          summary: The index is {{ $value | humanizeDuration }} behind.

      - alert: IslandStuckTransaction
        expr: island_transaction_wait_seconds > 120
        labels: { severity: critical }
        annotations:
          summary: A transaction has waited {{ $value | humanizeDuration }} to be mined.

      - alert: IslandSignerFailing
        expr: island_signer_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The operator's key does not sign.

      - alert: IslandDatabaseDown
        expr: island_database_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The database fails or does not answer.

      - alert: IslandLowGas
        expr: island_operator_balance_eth < island_operator_low_gas_eth
        labels: { severity: warning }
        annotations:
          summary: The operator has {{ $value }} ETH for gas.

      - alert: IslandSurplus
        expr: island_escrow_surplus_usdc - min_over_time(island_escrow_surplus_usdc[1h]) >= 0.1
        labels: { severity: warning }
        annotations:
          summary: Somebody has sent the escrow USDC by a plain transfer.

      - alert: IslandDeadlineNear
        expr: island_game_alerts{code="deadline_near"} > 0
        labels: { severity: warning }
        annotations:
          summary: A game expires within 24 hours.

      - alert: IslandApprovalWaiting
        expr: island_game_alerts{code="approval_waiting"} > 0
        labels: { severity: warning }
        annotations:
          summary: A result has waited over an hour for approval.

      - alert: IslandGameProblem
        expr: island_game_alerts{code="problem"} > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A game is held up.

      - alert: IslandWatchFailing
        expr: increase(island_watch_failures_total[15m]) > 3
        labels: { severity: warning }
        annotations:
          summary: Readings keep failing, so other alerts may be missed.

      - alert: IslandWebhooksPending
        expr: island_webhooks_pending > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Webhooks are not getting through.
