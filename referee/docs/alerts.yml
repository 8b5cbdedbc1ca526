# Prometheus alert rules for a scrape job named island-referee. running.md says what to do about each.
groups:
  - name: island-referee
    rules:
      - alert: IslandRefereeDown
        expr: up{job="island-referee"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The referee does not answer.

      - alert: IslandRefereePartDown
        expr: island_referee_part_down == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The referee's {{ $labels.part }} is down, which holds its games.

      - alert: IslandGamesHeld
        expr: island_referee_games_held > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} games are held."

      - alert: IslandMailStuck
        expr: island_referee_letter_overdue_seconds > 300
        labels: { severity: critical }
        annotations:
          summary: Mail is not going out.

      - alert: IslandMailBouncing
        expr: island_referee_letters_undelivered >= 3
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} letters have bounced or been refused in the last hour."

      - alert: IslandResultRejected
        expr: island_referee_results_rejected > 0
        labels: { severity: warning }
        annotations:
          summary: The approver has rejected a result.

      - alert: IslandHostUnfunded
        expr: island_referee_host_usdc < island_referee_buy_in_usdc or island_referee_host_eth < 0.0001
        labels: { severity: warning }
        annotations:
          summary: The host cannot pay for a game.

      - alert: IslandRefereeDiskLow
        expr: island_referee_disk_free_bytes < 500e6
        labels: { severity: warning }
        annotations:
          summary: The referee's disk is nearly full.

      - alert: IslandRefereeLacksOracle
        expr: island_referee_oracle_ready == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The referee's oracle is not ready.
