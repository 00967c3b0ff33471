apiVersion: 1

providers:
  - name: Backscore
    type: file
    options:
      path: /etc/grafana/dashboards
