# yaml-language-server: $schema=../../../schemas/gee.schema.json
# Three Gees that label and answer new issues. They have no token and no network, and cost nothing while idle.
# The host needs GEE_FORGE_URL and GEE_FORGE_TOKEN.
apiVersion: gee/v1
kind: Gee
metadata:
  name: triager
spec:
  replicas: 3
  repos: [https://git.example.com/acme/shop]
  forge: [read, comment, label]
  forge_labels: [bug, duplicate, needs-info]
  autonomous: {level: autonomous, worker_mode: true}
  guardrails:
    resource_limits: {max_cost_usd_per_activation: 1, max_cost_usd_per_day: 5}
---
apiVersion: gee/v1
kind: Trigger
metadata:
  name: triage
spec:
  event: issue.opened
  repos: [https://git.example.com/acme/shop]
  from: anyone
  assign: {gees: [triager]}
  task: Look for a duplicate, try to reproduce it, label it, and say what you found.
