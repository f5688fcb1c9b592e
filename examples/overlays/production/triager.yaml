# yaml-language-server: $schema=../../../schemas/gee.schema.json
apiVersion: gee/v1
kind: Gee
metadata:
  name: triager
  prevent_delete: true
spec:
  model: sonnet
  autonomous:
    level: autonomous
    heartbeat_interval_seconds: 1800 # replaces the base's cron
  guardrails:
    resource_limits: {max_cost_usd_per_day: 25}
