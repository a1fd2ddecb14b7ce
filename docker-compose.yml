name: tictactoe

x-restricted: &restricted
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  server:
    <<: *restricted
    build: { context: ., target: server }
    deploy:
      replicas: 2
      resources:
        limits: { memory: 2G }
    environment:
      TICTACTOE_MODELS: /models
      TICTACTOE_WITH_BUNDLED: "true"
      TICTACTOE_DRAIN_SECONDS: "2" # HAProxy notices within one
      # Docker's own networks. No port of a replica is published, so callers come through the proxy.
      TICTACTOE_TRUSTED_PROXY: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    volumes: ["./models:/models:ro"]
    tmpfs: [/tmp]
    stop_grace_period: 40s # the drain, the longest search, and slack
    restart: unless-stopped

  proxy:
    <<: *restricted
    image: haproxy:2.6-alpine
    depends_on:
      server: { condition: service_healthy }
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
    volumes: ["./deploy/compose/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    restart: unless-stopped

  prometheus:
    <<: *restricted
    profiles: [monitoring]
    image: prom/prometheus:v2.53.5
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/compose/alerts.yml:/etc/prometheus/alerts.yml:ro
      - metrics:/prometheus
    restart: unless-stopped

  train:
    <<: *restricted
    profiles: [train]
    build: { context: ., target: train }
    user: "${TRAIN_USER:-1000:1000}" # one who may write to ./models
    environment:
      NAME: ${NAME:-trained}
      FLAGS: ${FLAGS:---board-size 3}
    command:
      - sh
      - -ec
      - |
        tictactoe-policy train $$FLAGS --output "$$NAME.pt"
        tictactoe-export "$$NAME.pt" --output "$$NAME.onnx"
    volumes: ["./models:/models"]
    tmpfs: [/tmp]

volumes:
  metrics:
