# The referee with its oracle, and Caddy in front for TLS. Its settings are in data/.env: see docs/operating.md.
name: the-island

services:
  referee:
    build: { context: .., dockerfile: referee/Dockerfile }
    ports:
      - 127.0.0.1:8787:8787
      - 127.0.0.1:8788:8788
    volumes:
      # A folder of the machine's, so that `down --volumes` cannot delete the keys.
      - { type: bind, source: ./data, target: /data, bind: { create_host_path: false } }
    restart: unless-stopped
    # An answer that is under way may take 10 s, which is all that Docker waits by default.
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  proxy:
    image: caddy:2
    # Through a published port, every IPv6 client would have Docker's own address, and so all would share one rate limit.
    network_mode: host
    volumes:
      - {
          type: bind,
          source: ./Caddyfile,
          target: /etc/caddy/Caddyfile,
          read_only: true,
          bind: { create_host_path: false },
        }
      - certificates:/data
    restart: unless-stopped
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: ["no-new-privileges:true"]

volumes:
  certificates:
