global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # Each replica, and not the proxy, which would answer from a different one each time.
  - job_name: tictactoe
    dns_sd_configs:
      - { names: [server], type: A, port: 8080, refresh_interval: 10s }
