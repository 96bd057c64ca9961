# Gatehouse at its cluster size: PostgreSQL, Temporal, a server and a worker.
#
#   docker compose up --build --detach
#   docker compose exec gatehouse gatehouse token create
#
# Agents connect to http://127.0.0.1:8420/mcp, and the Temporal UI is at
# http://127.0.0.1:8233. The settings are in deploy/gatehouse.yaml.
#
# CI checks this file with `docker compose config`, but the stack has not been run.
name: gatehouse

x-gatehouse: &gatehouse
  build: .
  init: true # reaps what stdio upstreams leave behind
  restart: unless-stopped
  stop_grace_period: 40s # running calls get 30 s to finish
  environment:
    DATABASE_URL: postgres://gatehouse:${POSTGRES_PASSWORD:-gatehouse}@postgres:5432/gatehouse?sslmode=disable
  depends_on:
    postgres: {condition: service_healthy}
    temporal-namespace: {condition: service_completed_successfully}

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.31.2
  volumes:
    - ./deploy/temporal:/deploy:ro

services:
  gatehouse:
    <<: *gatehouse
    command: [serve, --no-worker, --config, /etc/gatehouse/gatehouse.yaml]
    ports:
      - 127.0.0.1:8420:8420
    volumes:
      - ./deploy:/etc/gatehouse:ro # the directory, so that `reload` sees a file that an editor replaced
      - gatehouse:/var/lib/gatehouse
    healthcheck:
      test: [CMD, gatehouse, status]
      interval: 10s
      start_period: 30s

  worker:
    <<: *gatehouse
    command: [worker, --config, /etc/gatehouse/gatehouse.yaml]
    volumes:
      - ./deploy:/etc/gatehouse:ro
      - worker:/var/lib/gatehouse # its sessions' files

  postgres:
    image: postgres:18.6
    restart: unless-stopped
    command: [postgres, -c, max_connections=300] # Temporal keeps several pools of 20
    environment:
      POSTGRES_USER: gatehouse
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-gatehouse}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # By TCP: the server that initializes the volume answers only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, gatehouse]
      interval: 2s
      retries: 60

  temporal-schema:
    <<: *temporal-tools
    entrypoint: [sh, /deploy/migrate.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: gatehouse
      SQL_PASSWORD: ${POSTGRES_PASSWORD:-gatehouse}
    depends_on:
      postgres: {condition: service_healthy}

  # It asks for no credential, so its port is not published.
  temporal:
    image: temporalio/server:1.31.2
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: gatehouse
      POSTGRES_PWD: ${POSTGRES_PASSWORD:-gatehouse}
      DYNAMIC_CONFIG_FILE_PATH: /deploy/dynamicconfig.yaml
    volumes:
      - ./deploy/temporal:/deploy:ro
    depends_on:
      temporal-schema: {condition: service_completed_successfully}

  temporal-namespace:
    <<: *temporal-tools
    entrypoint: [sh, /deploy/create-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on: [temporal]

  temporal-ui:
    image: temporalio/ui:2.53.0
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
    ports:
      - 127.0.0.1:8233:8080
    depends_on: [temporal]

volumes:
  gatehouse:
  worker:
  postgres:
