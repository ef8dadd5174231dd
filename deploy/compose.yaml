# HARSANYI_TOKEN=... docker compose -f deploy/compose.yaml up
services:
  harsanyi:
    build:
      context: ..
      target: cpu
    image: harsanyi
    environment:
      HARSANYI_TOKEN: ${HARSANYI_TOKEN:?choose a token for callers}
      HARSANYI_METRICS_HOST: 0.0.0.0
      HARSANYI_METRICS_PORT: 9090
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:9090:9090
    volumes:
      - ${MODELS:-../examples}:/models:ro
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    stop_grace_period: 10m
    restart: unless-stopped
