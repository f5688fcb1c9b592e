# yaml-language-server: $schema=../schemas/gee.schema.json
apiVersion: gee/v1
kind: GeeTemplate
metadata:
  name: engineer
spec:
  model: sonnet
  rules: {file: text/engineering-rules.md}
  autonomous:
    level: autonomous
    max_actions_per_activation: 80
  guardrails:
    always_do:
      - Run the tests before you say that something works
    resource_limits:
      max_cost_usd_per_activation: 3
