# deploy/secrets.sh && docker compose up --build --wait
# docs/operations.md covers scaling, teaching, upgrades and backups.
name: rts

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [inside]
  logging:
    driver: local  # It rotates, which the default does not.

x-redis: &redis
  <<: *confined
  image: redis:8.8.4
  user: "999:999"
  read_only: true
  # The image's own entry point would load modules that RTS does not use.
  entrypoint: [redis-server, /etc/rts/redis.conf]
  healthcheck:
    test: [CMD, redis-cli, -e, -p, "6379", ping]
    interval: 5s
    start_period: 2m

x-urls: &urls
  RTS_REDIS_URL: redis://default:${RTS_REDIS_PASSWORD:?run deploy/secrets.sh}@redis:6379/0
  # The dispatcher empties the lists that match. Delete this setting if that Redis is not RTS's alone.
  RTS_LISTS: ${RTS_LISTS:-*:items}
  RTS_BROKER_URL: redis://default:${RTS_BROKER_PASSWORD:?run deploy/secrets.sh}@broker:6379/0
  RTS_OPENSEARCH_URL: http://rts:${RTS_OPENSEARCH_PASSWORD:?run deploy/secrets.sh}@opensearch:9200

x-environment: &environment
  <<: *urls
  RTS_HOME: /tmp/rts  # A worker keeps nothing but a cache of the model.
  # Empty means the default; set these in .env.
  RTS_ALERT_NETWORKS: ${RTS_ALERT_NETWORKS:-}
  RTS_ARCHIVE_DAYS: ${RTS_ARCHIVE_DAYS:-}
  RTS_BATCH_DOCUMENTS: ${RTS_BATCH_DOCUMENTS:-}
  RTS_KOMBU_QUEUES: ${RTS_KOMBU_QUEUES:-}
  RTS_LOG_LEVEL: ${RTS_LOG_LEVEL:-}
  RTS_REPEAT_SECONDS: ${RTS_REPEAT_SECONDS:-}
  RTS_STAGE_SECONDS: ${RTS_STAGE_SECONDS:-}

x-rts: &rts
  <<: *confined
  image: rts-sentiment:0.3.0
  pull_policy: never  # `load` builds it.
  init: true
  read_only: true
  tmpfs: [/tmp]

x-worker: &worker
  <<: *rts
  environment: *environment
  depends_on:
    broker: {condition: service_healthy}
    load: {condition: service_completed_successfully}
  # Time for a stage to finish the largest document.
  stop_grace_period: 4m
  healthcheck:
    test:
      - CMD
      - python
      - -Sc
      - >-
        from http.client import HTTPConnection as connect;
        web = connect('127.0.0.1:8471'); web.request('GET', '/readyz');
        raise SystemExit(web.getresponse().status != 200)
    interval: 10s
    start_period: 1m

services:
  redis:
    <<: *redis
    command: [--requirepass, "${RTS_REDIS_PASSWORD}", --maxmemory, "${RTS_REDIS_MEMORY_MB:-1024}mb"]
    environment:
      REDISCLI_AUTH: ${RTS_REDIS_PASSWORD}
    volumes:
      - ./deploy/redis.conf:/etc/rts/redis.conf:ro,z
      - redis:/data
    networks: [inside, outside]
    ports: ["127.0.0.1:${REDIS_HOST_PORT:-8479}:6379"]

  broker:
    <<: *redis
    command: [--requirepass, "${RTS_BROKER_PASSWORD}", --appendonly, "no"]
    environment:
      REDISCLI_AUTH: ${RTS_BROKER_PASSWORD}
    volumes:
      - ./deploy/redis.conf:/etc/rts/redis.conf:ro,z

  opensearch:
    <<: *confined
    image: opensearchproject/opensearch:3.5.0
    user: "1000:1000"
    entrypoint: [bash, /etc/rts/opensearch.sh]
    environment:
      RTS_OPENSEARCH_PASSWORD: ${RTS_OPENSEARCH_PASSWORD}
      OPENSEARCH_JAVA_OPTS: -Xms${RTS_OPENSEARCH_MEMORY_MB:-1024}m -Xmx${RTS_OPENSEARCH_MEMORY_MB:-1024}m
    volumes:
      - ./deploy/opensearch.sh:/etc/rts/opensearch.sh:ro,z
      - opensearch:/usr/share/opensearch/data
    ulimits:
      nofile: 65536
    stop_grace_period: 1m
    healthcheck:
      # The password goes through a pipe, where `ps` cannot show it.
      test:
        - CMD-SHELL
        - >-
          echo "user = rts:$$RTS_OPENSEARCH_PASSWORD" | curl --config - --fail --silent --noproxy '*'
          'http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s'
      interval: 10s
      start_period: 5m

  # Puts the case base into service, and exits. `docker compose run --rm load casebase ...` changes it.
  load:
    <<: *rts
    build:
      context: .
      dockerfile: deploy/Dockerfile
    command: [load, --wait, "300"]
    restart: "no"
    environment:
      <<: *urls
      RTS_CORPUS_URL: ${RTS_CORPUS_URL:-}
    volumes:
      - casebase:/var/lib/rts
    networks: [inside, outside]
    depends_on:
      redis: {condition: service_healthy}
      opensearch: {condition: service_healthy}

  # Keeps the case base in service, and stores the corrections that the gateway takes. Run only one.
  casebase:
    <<: *worker
    command: [worker, casebase]
    environment:
      <<: *environment
      RTS_HOME: /var/lib/rts
    volumes:
      - casebase:/var/lib/rts

  dispatcher: {<<: *worker, command: [worker, dispatcher]}
  tokenizer: {<<: *worker, command: [worker, tokenizer]}
  domain_ranker: {<<: *worker, command: [worker, domain_ranker]}
  query_former: {<<: *worker, command: [worker, query_former]}
  retriever: {<<: *worker, command: [worker, retriever]}
  scorer: {<<: *worker, command: [worker, scorer]}
  archiver: {<<: *worker, command: [worker, archiver]}
  alerter:
    <<: *worker
    command: [worker, alerter]
    networks: [inside, outside]

  gateway:
    <<: *worker
    command: [worker, gateway]
    environment:
      <<: *environment
      RTS_GATEWAY_TOKEN: ${RTS_GATEWAY_TOKEN:?run deploy/secrets.sh}
      RTS_GATEWAY_HOST: 0.0.0.0
      RTS_GATEWAY_PORT: "8470"
      RTS_MONITOR_HOST: 0.0.0.0
    networks: [inside, outside]
    ports:
      - 127.0.0.1:${GATEWAY_HOST_PORT:-8470}:8470
      - 127.0.0.1:${METRICS_HOST_PORT:-8471}:8471
    healthcheck:
      test:
        - CMD
        - python
        - -Sc
        - >-
          from http.client import HTTPConnection as connect;
          web = connect('127.0.0.1:8470'); web.request('GET', '/readyz');
          raise SystemExit(web.getresponse().status != 200)
      interval: 10s
      start_period: 1m

networks:
  inside: {internal: true}
  outside: {}  # For published ports, `casebase fetch` and alerts.

volumes:
  redis:
  opensearch:
  casebase:
