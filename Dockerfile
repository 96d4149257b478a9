# A team's server. compose.yaml starts it with its database, and docs/teams.md explains both.
FROM python:3.13-slim-trixie

# Backups need a pg_dump that is at least as new as the database in compose.yaml. The off-site copy needs git.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home flowstate \
    && install --directory --owner=flowstate --mode=700 /data

WORKDIR /opt/flowstate
COPY . .
# manage.py installs what uv.lock names, checked by its hashes, and takes the URL as its cue to add PostgreSQL's driver.
# The server may not write here, so the modules are compiled now.
RUN PIP_NO_CACHE_DIR=1 FLOWSTATE_DATABASE_URL=postgres:///none python3 manage.py --version \
    && python3 -m compileall -q -j0 . \
    && chmod -R a+rX .

# The pages on loopback are off: no browser can reach them, and their sign-in link would stand in the log.
ENV PATH=/opt/flowstate/.venv/bin:$PATH \
    MALLOC_ARENA_MAX=1 \
    FLOWSTATE_HOME=/data \
    FLOWSTATE_PORT=8765 \
    FLOWSTATE_REVIEW_PORT=off \
    FLOWSTATE_PUBLIC_HOST=0.0.0.0 \
    FLOWSTATE_PUBLIC_PORT=8766

USER 10001
VOLUME /data
EXPOSE 8766
HEALTHCHECK --interval=15s --timeout=10s --start-period=5m \
    CMD ["python3", "-Ic", "import http.client, os; server = http.client.HTTPConnection('127.0.0.1', int(os.environ['FLOWSTATE_PORT'])); server.request('GET', '/health'); exit(server.getresponse().status != 200)"]
ENTRYPOINT ["flowstate"]
CMD ["serve", "--team", "--team-pages"]
