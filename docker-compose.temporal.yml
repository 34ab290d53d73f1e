# Temporal on PostgreSQL, with its UI. For the supervisor: "temporal": { "address": "127.0.0.1:7233" }.
# Neither Temporal nor its UI asks for credentials, so both are published on loopback only.
# This file has been validated, but never started. See docs/operations.md.

x-password: &password ${TEMPORAL_POSTGRES_PASSWORD:-temporal}

x-setup: &setup
  image: temporalio/admin-tools:1.31.0
  entrypoint: [/bin/sh]
  restart: on-failure:5
  volumes:
    - ./deploy/temporal:/hal:ro

services:
  postgres:
    image: postgres:16.10
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres-data:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, as the server that sets up a new volume listens on its socket alone, and then stops.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]
      interval: 2s
      retries: 60

  schema:
    <<: *setup
    command: [/hal/update-schema.sh]
    environment:
      SQL_PASSWORD: *password
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: '5432'
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /hal/dynamic-config.yaml
    volumes:
      - ./deploy/temporal:/hal:ro
    ports:
      - 127.0.0.1:7233:7233
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '7233']
      interval: 2s
      retries: 60
    depends_on:
      schema: { condition: service_completed_successfully }

  namespace:
    <<: *setup
    command: [/hal/create-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal: { condition: service_healthy }

  ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NOTIFY_ON_NEW_VERSION: 'false'
      TEMPORAL_DISABLE_NEWS_FETCH: 'true'
    ports:
      - 127.0.0.1:8233:8080
    depends_on:
      namespace: { condition: service_completed_successfully }

volumes:
  postgres-data:
