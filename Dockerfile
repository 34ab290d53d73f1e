# The supervisor, with the Temporal CLI for its embedded server. docs/operations.md says how to run it.

# The full image has the compiler that SQLite needs where its prebuilt binding cannot be downloaded.
FROM node:22-bookworm AS build
WORKDIR /app
COPY . .
# Sessions run on the nodes, so the supervisor needs no opencode.
RUN npm ci --include=dev && npm prune --omit=dev --ignore-scripts && rm -rf node_modules/opencode-*

FROM temporalio/temporal:1.7.0 AS temporal

FROM node:22-bookworm-slim
# `role add` fetches packs with git.
RUN apt-get update && apt-get install -y --no-install-recommends git openssh-client && rm -rf /var/lib/apt/lists/*
COPY --from=temporal /usr/local/bin/temporal /usr/local/bin/temporal
# Temporal's worker reads the system's authorities, and the slim image has none.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
WORKDIR /app
COPY --from=build /app/package.json ./package.json
COPY --from=build /app/node_modules ./node_modules
COPY --from=build /app/dist ./dist
COPY --from=build /app/templates ./templates
COPY --from=build /app/deploy/install-agent.sh ./deploy/install-agent.sh
RUN ln -s /app/dist/halctl.js /usr/local/bin/halctl && install -d -o node -g node -m 700 /data

USER node
ENV HAL_HOME=/data TEMPORAL_CLI=/usr/local/bin/temporal
VOLUME /data
EXPOSE 8420
ENTRYPOINT ["node", "/app/dist/hal-supervisor.js"]
CMD ["--config", "/etc/hal-o-swarm/supervisor.config.json"]
