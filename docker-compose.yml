# Needs a .env with five passwords and a backscore.toml beside it: see docs/deploying.md.
name: backscore

x-service: &service
  restart: unless-stopped
  logging:
    driver: local  # rotates, which the default does not

x-backscore: &backscore
  <<: *service
  image: backscore
  pull_policy: never  # `apply` builds it
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  extra_hosts: ["host.docker.internal:host-gateway"]  # the host's Ardana
  environment: &environment
    BACKSCORE_DATABASE_URL: postgresql://backscore:${OWNER_PASSWORD:?set it in .env}@postgres:5432/backscore
    BACKSCORE_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    ARDANA_API_KEY: ${ARDANA_API_KEY:-}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
    apply: {condition: service_completed_successfully}

x-command: &command
  <<: *backscore
  restart: "no"
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-check: &check
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 60s

services:
  postgres:
    <<: *service
    image: postgres:17
    command:
      - postgres
      - --shared_buffers=256MB
      - --work_mem=16MB
      - --max_wal_size=2GB
      - --random_page_cost=1.1
      - --jit=off
      # An error can quote a ticket. For this setting LOG ranks above ERROR, so errors stay out.
      - --log_min_messages=log
      - --log_min_error_statement=panic
    shm_size: 256mb
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      OWNER_PASSWORD: ${OWNER_PASSWORD:?set it in .env}
      READER_PASSWORD: ${READER_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./deploy/postgres/roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
    healthcheck:
      <<: *check
      # Over TCP, which is closed while the image creates the roles.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]

  redis:
    <<: *service
    image: redis:8
    # Its messages are only wake-ups, so nothing goes to disk.
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?set it in .env}", --save, "", --appendonly, "no"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      <<: *check
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -q PONG]

  # Without --yes, so that an edited question never has the backlog scored again unasked.
  apply:
    <<: *command
    build: .
    pull_policy: build
    command: [apply]
    volumes:
      - type: bind
        source: ./backscore.toml
        target: /home/backscore/backscore.toml
        read_only: true
        bind: {create_host_path: false}  # or a missing file would become a folder

  worker:
    <<: *backscore
    command: [worker]
    healthcheck:
      <<: *check
      test: [CMD, backscore, worker, --check]

  scheduler:
    <<: *backscore
    command: [scheduler]
    environment:
      <<: *environment
      BACKSCORE_WEBHOOK_SECRET: ${BACKSCORE_WEBHOOK_SECRET:-}
    healthcheck:
      <<: *check
      test: [CMD, backscore, scheduler, --check]

  serve:
    <<: *backscore
    # Without the sign-in link, which would be kept in the container's log. `tokens link` prints one.
    command: [serve, --host, 0.0.0.0, --port, "8400", --no-link]
    ports: ["127.0.0.1:${SERVE_PORT:-8400}:8400"]
    healthcheck:
      <<: *check
      # Not /health, which speaks for the whole installation.
      test:
        - CMD
        - python
        - -c
        - |
          from http.client import HTTPConnection
          server = HTTPConnection("127.0.0.1", 8400)
          server.request("GET", "/sign-in")
          assert server.getresponse().status == 200

  # docker compose run --rm cli import tickets.csv
  # It works in this folder, as you, so that the files which it writes outlast its container.
  cli:
    <<: *command
    profiles: [cli]
    command: [status]
    user: ${CLI_USER:-1000:1000}
    working_dir: /project
    volumes: [".:/project"]
    read_only: true  # a file that would go with the container is refused
    tmpfs: [/tmp]
    environment:
      <<: *environment
      HOME: /tmp
    logging:
      driver: none  # `try` and `labels sample` print tickets

  grant:
    <<: *backscore
    profiles: [grafana]
    restart: "no"
    command: [db, grant, reader, grafana]

  grafana:
    <<: *service
    profiles: [grafana]
    image: grafana/grafana:12.2.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/backscore.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      READER_PASSWORD: ${READER_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on:
      grant: {condition: service_completed_successfully}
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  postgres:
  grafana:
