# The referee, with its oracle. The context is the top of the repository.
FROM node:24-trixie-slim AS build
WORKDIR /build
COPY package.json package-lock.json ./
COPY referee/package.json referee/
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The image holds the files that the two releases do. The checkout's own modes may keep other users out.
RUN npm pack --silent --workspaces --include-workspace-root && mkdir escrow-package referee-package \
  && tar -xzf island-escrow-*.tgz -C escrow-package --strip-components 1 \
  && tar -xzf island-referee-*.tgz -C referee-package --strip-components 1 \
  && chmod -R a+rX escrow-package referee-package
# Without its "optional" mark, the KMS client stays at its locked version when the build's tools go.
RUN npm pkg delete devDependencies optionalDependencies peerDependenciesMeta \
  && npm pkg delete devDependencies peerDependencies peerDependenciesMeta --workspaces \
  && npm prune --ignore-scripts --no-audit --no-fund

FROM node:24-trixie-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /build/escrow-package /app
COPY --from=build /build/referee-package /app/referee
COPY --from=build /build/node_modules /app/node_modules
RUN ln -s /app /app/node_modules/island-escrow \
  && ln -s /app/bin/island-escrow.js /usr/local/bin/island-escrow \
  && ln -s /app/referee/dist/cli/start.js /usr/local/bin/island-referee
RUN install -d -o 1000 -g 1000 -m 700 /data

USER 1000:1000
# The settings, the keys and both databases are in the working folder.
WORKDIR /data
VOLUME /data
ENV ISLAND_HOST=0.0.0.0 ISLAND_PORT=8787 REFEREE_HTTP_HOST=0.0.0.0 REFEREE_HTTP_PORT=8788 REFEREE_SMTP_PORT=2525

HEALTHCHECK --interval=15s --timeout=10s --start-period=2m \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.REFEREE_HTTP_PORT}/healthz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]

STOPSIGNAL SIGTERM
ENTRYPOINT ["tini", "--", "island-referee"]
CMD ["serve"]
