apiVersion: 1

datasources:
  - name: Backscore
    uid: backscore
    type: grafana-postgresql-datasource
    url: postgres:5432
    user: grafana
    isDefault: true
    jsonData:
      database: backscore
      sslmode: disable
      postgresVersion: 1500
      maxOpenConns: 4
    secureJsonData:
      password: $READER_PASSWORD
