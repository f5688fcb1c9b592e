# yaml-language-server: $schema=../../../schemas/gee.schema.json
apiVersion: gee/v1
kind: Fleet
metadata:
  name: shop
spec:
  shared_max_cost_usd_per_day: 20
---
apiVersion: gee/v1
kind: Team
metadata:
  name: support
spec:
  description: Reads what customers write
  gees: [triager, writer]
  guardrails:
    permissions:
      tools: {mode: exclude, items: [SendMessage]}
    resource_limits: {max_cost_usd_per_day: 2}
---
apiVersion: gee/v1
kind: Gee
metadata:
  name: writer
spec:
  mission: Draft answers to customers' questions.
  autonomous: {level: semi-autonomous, worker_mode: true}
  guardrails:
    permissions:
      tools: {mode: only, items: [Remember, SendMessage]}
    resource_limits: {max_cost_usd_per_day: 10}
