# The five secrets have no defaults; docs/how-to/deploying.md makes them. Two go into URLs, so keep them to hex.
name: linkify

x-linkify: &linkify
  image: linkify
  pull_policy: never
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s

x-queue: &queue
  LINKIFY_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis:6379/0

services:
  api:
    <<: *linkify
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [api]
    environment:
      <<: *queue
      LINKIFY_DATABASE_URL: postgresql://linkify:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/linkify
      LINKIFY_ADMIN_KEY: ${LINKIFY_ADMIN_KEY:?set it in deploy/.env}
      LINKIFY_COMBINER_KEY: ${LINKIFY_COMBINER_KEY:?set it in deploy/.env}
      LINKIFY_WORKER_KEY: ${LINKIFY_WORKER_KEY:?set it in deploy/.env}
      LINKIFY_PUBLIC_URL: ${LINKIFY_PUBLIC_URL:-}
      LINKIFY_TRUSTED_PROXIES: ${LINKIFY_TRUSTED_PROXIES:-}
    ports: ["127.0.0.1:${LINKIFY_PORT:-8000}:8000"]
    volumes: [/tmp]  # Uploads spool here. They may be 2 GiB each, so it is not a tmpfs.
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz', timeout=3)"]
      interval: 10s
      timeout: 5s
      start_period: 5m
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_started}

  combiner:
    <<: *linkify
    command: [combiner]
    environment:
      <<: *queue
      LINKIFY_URL: http://api:8000
      LINKIFY_COMBINER_KEY: ${LINKIFY_COMBINER_KEY:?set it in deploy/.env}
    tmpfs: [/tmp]
    depends_on:  # So it also stops first, while the API can take its scopes back.
      api: {condition: service_healthy}

  worker:
    <<: *linkify
    command: [worker]
    environment:
      <<: *queue
      LINKIFY_URL: http://api:8000
      LINKIFY_WORKER_KEY: ${LINKIFY_WORKER_KEY:?set it in deploy/.env}
      LINKIFY_CACHE: /tmp/cache
      # These have a value only if deploy/.env gives one.
      LINKIFY_LLM_URL:
      LINKIFY_LLM_MODEL:
      LINKIFY_LLM_KEY:
      LINKIFY_LLM_BUDGET:
    tmpfs: [/tmp]
    depends_on:
      api: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256m
    stop_grace_period: 1m
    environment:
      POSTGRES_USER: linkify
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:  # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, linkify]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in deploy/.env}"]

volumes:
  postgres:
