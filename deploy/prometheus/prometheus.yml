# Write the token first: backscore tokens create reader prometheus > deploy/prometheus/token
rule_files: [alerts.yml]

scrape_configs:
  - job_name: backscore
    scrape_interval: 30s
    authorization: {credentials_file: token}
    static_configs:
      - targets: ["127.0.0.1:8400"]
