# yaml-language-server: $schema=../schemas/gee.schema.json
apiVersion: gee/v1
kind: Team
metadata:
  name: insights
spec:
  description: Turns sales data into reports, and reports into prose.
  gees: [analyst, writer]
  shared_max_cost_usd_per_day: 15
  guardrails:
    always_do:
      - Name the period and the source of every figure
    resource_limits:
      max_cost_usd_per_day: 10
---
apiVersion: gee/v1
kind: Team
metadata:
  name: dev-pool
spec:
  description: Fixes and reviews the shop's code.
  gees: [reviewer, worker] # `worker` means all of its replicas
  repos:
    - url: https://git.example.com/acme/shop
      ref: main
      setup: make install
  shared_max_cost_usd_per_day: 35
  guardrails:
    protected_paths:
      - db/migrations/**
    ceilings:
      pr_workflow: draft
