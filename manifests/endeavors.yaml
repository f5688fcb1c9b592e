# yaml-language-server: $schema=../schemas/gee.schema.json
apiVersion: gee/v1
kind: Endeavor
metadata:
  name: q1-launch
spec:
  description: Ship the new checkout by the end of the first quarter.
  teams: [dev-pool]
  gees: [coordinator, writer]
  shared_max_cost_usd_per_day: 45
  guardrails:
    never_do:
      - Tell anyone outside the company the launch date
