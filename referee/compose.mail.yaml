# Added to compose.yaml, it opens port 25: see docs/mail.md.
services:
  referee:
    ports:
      # On IPv4 alone, where Docker keeps the sender's address, which SPF needs.
      - 0.0.0.0:25:2525
