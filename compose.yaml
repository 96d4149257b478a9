# A team's server with its database. docs/teams.md says what goes into .env, and how to let people in.
#
# - Settings: put them under `environment` in a compose.override.yaml.
# - Backups: they are made daily. Copy them off with `docker compose cp flowstate:/data/backups FOLDER`, since
#   `docker compose down --volumes` deletes both them and the database.
# - Updating: check the newer release out, and run the `up` command again. The database is backed up and migrated.
# - The database takes its password at the first start only. To change it later, run ALTER ROLE as well.
name: flowstate

services:
  flowstate:
    build: .
    hostname: flowstate
    environment:
      FLOWSTATE_PUBLIC_URL: ${FLOWSTATE_PUBLIC_URL:?Put the https address of your proxy into .env}
      FLOWSTATE_DATABASE_URL: postgres://flowstate@database/flowstate
      # It stands apart from the URL, so that it may have any character.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Put a password for the database into .env}
    ports:
      # This is plain HTTP, and Docker's ports bypass a firewall such as ufw. Only a proxy on this machine gets in.
      - 127.0.0.1:8766:8766
    volumes:
      - data:/data
    depends_on:
      database:
        condition: service_healthy
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 30s

  database:
    image: postgres:17-trixie
    user: postgres
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a password for the database into .env}
    configs:
      - source: first-start
        target: /docker-entrypoint-initdb.d/flowstate.sql
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that runs the first start's script listens only on a socket.
      test: ["CMD", "pg_isready", "--host=127.0.0.1"]
      interval: 5s
      start_period: 1m
    shm_size: 256mb
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

configs:
  first-start:
    # FlowState owns its database and is no superuser. The superuser is left with the socket in its own container.
    content: |
      \getenv password POSTGRES_PASSWORD
      CREATE ROLE flowstate LOGIN PASSWORD :'password';
      CREATE DATABASE flowstate OWNER flowstate ENCODING 'UTF8' TEMPLATE template0;
      ALTER ROLE CURRENT_USER PASSWORD NULL;

volumes:
  data:
  database:
