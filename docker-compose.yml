# Set POSTGRES_PASSWORD and LIPLINE_MEDIA, here or in .env; see docs/deployment.md. Then:
#   docker compose up -d --build --scale worker=4
#   docker compose run --rm lipline submit /media --wait
name: lipline

x-lipline: &lipline
  image: lipline
  init: true
  environment:
    LIPLINE_DB: postgresql://lipline@postgres/lipline
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    LIPLINE_BROKER: redis://redis:6379/0
    # These are passed on if they are set.
    LIPLINE_SETUP:
    LIPLINE_TEMPLATES:
    LIPLINE_ROOTS:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_DEFAULT_REGION:
    AWS_ENDPOINT_URL:
  volumes:
    - ${LIPLINE_MEDIA:?name the folder that holds the videos}:/media:ro
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: lipline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the server that the image runs while it sets itself up answers on the socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, lipline]
      interval: 5s
      retries: 24

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds nothing that the database cannot make again.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  worker:
    <<: *lipline
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args:
        SETUP: ${LIPLINE_SETUP:-full}
    restart: unless-stopped
    command: [worker, --jobs, "${LIPLINE_JOBS:-2}", --heartbeat-file, /tmp/alive]
    stop_grace_period: 2m
    healthcheck:
      test: [CMD-SHELL, "find /tmp/alive -mmin -1 | grep -q ."]
      interval: 15s
      start_period: 1m

  metrics:
    <<: *lipline
    profiles: [metrics]
    restart: unless-stopped
    command: [metrics, --host, 0.0.0.0, --port, "9464"]
    ports: ["127.0.0.1:9464:9464"]

  # For one-off commands: docker compose run --rm lipline status
  lipline:
    <<: *lipline
    profiles: [commands]
    command: [status]

volumes:
  database:
