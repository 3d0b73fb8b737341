# Put POSTGRES_PASSWORD, TRACKER_SECRET, WEBHOOK_SECRET and METRICS_SECRET in deploy/.env.
name: mandelbot

x-database: &database
  DATABASE_URL: postgresql://mandelbot@postgres/mandelbot
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}

x-jobs: &jobs
  <<: *database
  BROKER_URL: redis://redis:6379/0
  TRACKER_SECRET: ${TRACKER_SECRET:?set it in deploy/.env}

x-mandelbot: &mandelbot
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  stop_grace_period: 6m # More than timing.job_seconds.
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  volumes:
    - ./mandelbot.toml:/etc/mandelbot/mandelbot.toml:ro
    - state:/var/lib/mandelbot
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  scheduler:
    <<: *mandelbot
    command: [scheduler]
    environment: *jobs

  worker:
    <<: *mandelbot
    command: [worker]
    environment: *jobs
    deploy:
      replicas: 2

  web:
    <<: *mandelbot
    command: [serve, --host, 0.0.0.0]
    environment:
      <<: *database
      WEBHOOK_SECRET: ${WEBHOOK_SECRET:?set it in deploy/.env}
      METRICS_SECRET: ${METRICS_SECRET:?set it in deploy/.env}
    ports: ["127.0.0.1:8377:8377"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8377/healthz")
      start_period: 2m

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: mandelbot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # It holds nothing that the database does not.
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  database:
  state:
