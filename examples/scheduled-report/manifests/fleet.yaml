# yaml-language-server: $schema=../../../schemas/gee.schema.json
apiVersion: gee/v1
kind: Fleet
metadata:
  name: reports
spec:
  timezone: Europe/Berlin
  notify:
    - url: {secret: report-webhook} # GEE_SECRET_REPORT_WEBHOOK on the host
      events: [failure, result]
---
apiVersion: gee/v1
kind: Gee
metadata:
  name: reporter
spec:
  mission: Tell the company what changed in the shop last week
  heartbeat: Read last week's commits, and sum them up for someone who does not program.
  repos: [https://git.example.com/acme/shop]
  autonomous:
    level: autonomous
    heartbeat_cron: 0 8 * * mon # Berlin time, summer and winter
    delivery_channels: [file, webhook]
  runtime:
    missed_runs: skip # after downtime, wait for next Monday
  guardrails:
    permissions:
      tools: {mode: only, items: [Git, Glob, Grep, Read]}
