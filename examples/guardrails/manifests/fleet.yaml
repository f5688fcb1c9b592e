# yaml-language-server: $schema=../../../schemas/gee.schema.json
# The Gee asks for a great deal. Its team, its endeavor and a Guardrail each take some of it away.
apiVersion: gee/v1
kind: Gee
metadata:
  name: migrator
  labels: {env: prod}
spec:
  mission: Move the billing service to the new schema
  teams: [billing]
  autonomous: {level: autonomous, heartbeat_interval_seconds: 3600}
  guardrails:
    resource_limits: {max_cost_usd_per_day: 100}
---
apiVersion: gee/v1
kind: Team
metadata:
  name: billing
spec:
  guardrails:
    permissions:
      tools: {mode: exclude, items: [Bash]}
---
apiVersion: gee/v1
kind: Endeavor
metadata:
  name: new-schema
spec:
  teams: [billing]
  guardrails:
    resource_limits: {max_cost_usd_per_day: 8}
---
apiVersion: gee/v1
kind: Guardrail
metadata:
  name: production
spec:
  applies_to:
    labels: {env: prod}
  ceilings: {level: semi-autonomous}
