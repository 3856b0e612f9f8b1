# Three replicas of osr on one PostgreSQL. See docs/replicas.md.
services:
  osr:
    build: .
    command: [serve, --listen, "0.0.0.0:8787"]
    deploy: {replicas: 3}
    restart: unless-stopped
    stop_grace_period: 35s # More than limits.drain.
    ports: ["127.0.0.1:8787-8789:8787"]
    volumes: ["./osr.yaml:/etc/osr/osr.yaml:ro"]
    environment:
      OSR_CONFIG: /etc/osr/osr.yaml
      OSR_DATABASE: postgres://osr@db/osr
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      OPENAI_API_KEY:
      ANTHROPIC_API_KEY:
      GEMINI_API_KEY:
      OPENROUTER_API_KEY:
    depends_on:
      db: {condition: service_healthy}

  db:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: osr
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["ledger:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, osr]
      interval: 2s
      retries: 30

volumes:
  ledger:
