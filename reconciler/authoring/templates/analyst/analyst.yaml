# yaml-language-server: $schema=../schemas/gee.schema.json
apiVersion: gee/v1
kind: Gee
metadata:
  name: analyst
spec:
  description: Writes a short report each week.
  model: sonnet
  mission: {file: analyst.md}
  # List the repositories that it works in:
  # repos: [https://example.com/acme/website.git]
  autonomous:
    # It asks before every action, and wakes only while `gee daemon` runs.
    level: supervised
    heartbeat_cron: "0 9 * * 1"
