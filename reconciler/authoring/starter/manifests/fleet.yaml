# yaml-language-server: $schema=../schemas/gee.schema.json
apiVersion: gee/v1
kind: Fleet
metadata:
  name: __NAME__
spec:
  timezone: UTC
  # One pool for every Gee. No model call starts that could exceed it.
  shared_max_cost_usd_per_day: 10
---
# yaml-language-server: $schema=../schemas/gee.schema.json
apiVersion: gee/v1
kind: Guardrail
metadata:
  name: baseline
spec:
  description: What holds for every Gee. A team or a Gee can only tighten it.
  applies_to: all
  never_do:
    - Put a secret in a file, a commit or a message.
  protected_paths: [".github/**"]
  resource_limits:
    max_cost_usd_per_activation: 1
    max_cost_usd_per_day: 5
