global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: sentiment-worker
    dns_sd_configs:
      - {names: [worker], type: A, port: 9464}

  - job_name: sentiment-bridge
    authorization: {credentials_file: /run/secrets/token}
    static_configs:
      - targets: ["bridge:8787"]
