# Debian 13, "trixie", is named because it has the client of PostgreSQL 17, the server in compose.yaml.
FROM node:24-trixie-slim AS build
WORKDIR /build
COPY package.json package-lock.json ./
# The referee is a program of its own, and none of its packages go into the image.
RUN npm pkg delete workspaces && npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The image holds the files that a release does. The checkout's own modes may keep other users out.
RUN npm pack --silent && tar -xzf island-escrow-*.tgz && chmod -R a+rX package
# Without its "optional" mark, the KMS client stays at its locked version when the build's tools go.
RUN npm pkg delete workspaces devDependencies optionalDependencies peerDependenciesMeta \
  && npm prune --ignore-scripts --no-audit --no-fund

FROM node:24-trixie-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates postgresql-client-17 tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /build/package /app
COPY --from=build /build/node_modules /app/node_modules
RUN ln -s /app/bin/island-escrow.js /usr/local/bin/island-escrow
RUN install -d -o 1000 -g 1000 -m 700 /data

# The base image's user `node`, by number so that a cluster can check that it is not root.
USER 1000:1000
# SQLite's file and backups go to the working folder.
WORKDIR /data
VOLUME /data
ENV ISLAND_HOST=0.0.0.0 ISLAND_PORT=8787
EXPOSE 8787

HEALTHCHECK --interval=15s --timeout=10s --start-period=2m \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.ISLAND_PORT}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]

# Process 1 ignores a signal that it has no handler for, and only a running `serve` has one. So tini takes that place.
STOPSIGNAL SIGTERM
ENTRYPOINT ["tini", "--", "island-escrow"]
CMD ["serve"]
