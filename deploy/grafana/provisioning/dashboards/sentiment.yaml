apiVersion: 1
providers:
  - name: sentiment
    folder: Sentiment
    type: file
    options: {path: /etc/grafana/dashboards}
