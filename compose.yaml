# The oracle and its PostgreSQL. Settings come from .env: see docs/operating.md.
name: island-escrow

services:
  oracle:
    build: .
    env_file: .env
    environment:
      ISLAND_DATABASE: postgres://island@postgres/island
      # Outside the URL, no character of the password needs escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env. There is no default.}
      # ISLAND_PORT in .env is the host's port. In the container, these two are fixed.
      ISLAND_HOST: 0.0.0.0
      ISLAND_PORT: "8787"
      ISLAND_PUBLIC_URL: ${ISLAND_PUBLIC_URL:-http://127.0.0.1:${ISLAND_PORT:-8787}}
    ports:
      - 127.0.0.1:${ISLAND_PORT:-8787}:8787
    volumes:
      - data:/data
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    # An answer that is under way may take 10 s, which is all that Docker waits by default.
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    # pg_dump refuses a newer server than itself, so this version and the Dockerfile's move together.
    image: postgres:17-trixie
    environment:
      POSTGRES_USER: island
      POSTGRES_DB: island
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env. There is no default.}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens on a socket alone, and then stops.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=island]
      interval: 5s
      timeout: 5s
      start_period: 1m
    restart: unless-stopped

volumes:
  data:
  postgres:
