# Connectory on PostgreSQL, reachable from this machine only. See docs/install.md.
name: connectory

services:
  connectory:
    build:
      context: .
      dockerfile: Containerfile
    environment:
      CONNECTORY_DATABASE_URL: postgres://connectory:${POSTGRES_PASSWORD:?set it in .env}@postgres/connectory
      CONNECTORY_PUBLIC_URL: ${CONNECTORY_PUBLIC_URL:-http://localhost:7420}
      # The container listens on every address, but its port is published on loopback alone.
      CONNECTORY_ALLOW_PLAIN_HTTP: "true"
      CONNECTORY_ALLOW_NETWORK: ${CONNECTORY_ALLOW_NETWORK:-172.31.74.0/24}
    networks: [default, host]
    ports:
      - 127.0.0.1:7420:7420
    volumes:
      # Holds the master key, which must be backed up apart from the database.
      - keys:/var/lib/connectory
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 150s

  # Local MCP servers, with `docker compose --profile host up`. See docs/connectors/local-servers.md.
  host:
    profiles: [host]
    build:
      context: .
      dockerfile: Containerfile
      target: host
    command: [host, /etc/connectory-host/mcp.json]
    environment:
      CONNECTORY_HOST_TOKEN: ${CONNECTORY_HOST_TOKEN:-}
    volumes:
      - ./mcp.json:/etc/connectory-host/mcp.json:ro
    # Apart from the database. Its port is not published.
    networks: [host]
    read_only: true
    tmpfs: ["/tmp:exec"]
    cap_drop: [ALL]
    restart: unless-stopped

  postgres:
    image: docker.io/library/postgres:17
    environment:
      POSTGRES_USER: connectory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=connectory]
      interval: 2s
      retries: 30
    restart: unless-stopped

networks:
  host:
    ipam:
      config:
        - subnet: 172.31.74.0/24

volumes:
  database:
  keys:
