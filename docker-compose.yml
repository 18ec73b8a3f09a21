# Refit on one host:  docker compose up --detach --build --scale worker=3
# Credentials come from your environment or from a .env file beside this one.
name: refit

x-worker: &worker
  build:
    context: .
    args:
      VERSION: ${REFIT_VERSION:-}
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    namespace: {condition: service_completed_successfully}
  environment:
    TEMPORAL_ADDRESS: temporal:7233
    # A name with no value is passed on only if you have set it.
    IBMCLOUD_API_KEY:
    IC_API_KEY:
    IBMCLOUD_IAM_PROFILE_ID:
    IBMCLOUD_CR_TOKEN:
    IBMCLOUD_CS_API_ENDPOINT:
    IBMCLOUD_IAM_API_ENDPOINT:
    IBMCLOUD_GS_API_ENDPOINT:
    CIVO_TOKEN:
    CIVO_API_URL:
    CIVO_REGION:
    RANCHER_URL:
    RANCHER_TOKEN_KEY:
    RANCHER_CA_CERTS:
    REFIT_ACCOUNTS: # a path inside the container; mount the file from compose.override.yml
    REFIT_TASK_QUEUE:
    REFIT_WEBHOOK_URL:
    REFIT_CODEC_KEYS:

services:
  postgres:
    image: postgres:17.6-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:-temporal}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which stays closed while a new database is being initialised.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]
      interval: 5s
      retries: 24

  schema:
    image: &admin-tools temporalio/admin-tools:1.32.1
    command: [sh, /refit/schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: 5432
      SQL_USER: temporal
      SQL_PASSWORD: *password
    volumes: &temporal-files
      - ./deploy/temporal:/refit:ro
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.32.1
    restart: unless-stopped
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      NUM_HISTORY_SHARDS: 16 # fixed for the life of the database
      # Each of the server's services has a pool, and PostgreSQL takes 100 connections in all.
      SQL_MAX_CONNS: 10
      SQL_MAX_IDLE_CONNS: 10
      SQL_VIS_MAX_CONNS: 5
      SQL_VIS_MAX_IDLE_CONNS: 5
      DYNAMIC_CONFIG_FILE_PATH: /refit/dynamicconfig.yml
      LOG_LEVEL: warn
    volumes: *temporal-files
    ports:
      - 127.0.0.1:7233:7233
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 5s
      retries: 24
    depends_on:
      schema: {condition: service_completed_successfully}

  namespace:
    image: *admin-tools
    command: [sh, /refit/namespace.sh]
    environment:
      REFIT_RETENTION: # how long runs that close from now on are kept; 400d unless you set it
      TEMPORAL_ADDRESS: temporal:7233
    volumes: *temporal-files
    depends_on:
      temporal: {condition: service_healthy}

  ui:
    image: temporalio/ui:2.55.0
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_CSRF_COOKIE_INSECURE: "true" # plain HTTP, on loopback
      TEMPORAL_DISABLE_NEWS_FETCH: "true"
      TEMPORAL_WORKFLOW_RESET_DISABLED: "true" # a reset repeats writes, and cuts a run off from its children
      TEMPORAL_CODEC_ENDPOINT:
    ports:
      - 127.0.0.1:8233:8080
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]
      interval: 10s
    depends_on:
      temporal: {condition: service_healthy}

  # The image has its own health check. Prometheus finds every worker under the DNS name "worker", port 9090.
  worker:
    <<: *worker
    deploy:
      replicas: 2

  # One more worker, through which the Web UI decodes payloads:
  #   TEMPORAL_CODEC_ENDPOINT=http://localhost:8081 docker compose --profile codec up --detach
  codec:
    <<: *worker
    profiles: [codec]
    command: [/bin/worker, --listen, ":9090", --codec-listen, "0.0.0.0:8081"]
    ports:
      - 127.0.0.1:8081:8081

volumes:
  postgres:
