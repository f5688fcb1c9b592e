# yaml-language-server: $schema=../../../../schemas/gee.schema.json
apiVersion: gee/v1
kind: Fleet
metadata: {name: acme}
spec:
  shared_max_cost_usd_per_day: 60
---
apiVersion: gee/v1
kind: Guardrail
metadata: {name: baseline}
spec:
  description: Binds every Gee, those in the teams' folders too.
  applies_to: all
  protected_paths: [.github/**]
---
apiVersion: gee/v1
kind: Gee
metadata: {name: auditor}
spec:
  mission: Report on the fleet's week.
