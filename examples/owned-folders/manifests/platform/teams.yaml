# yaml-language-server: $schema=../../../../schemas/gee.schema.json
apiVersion: gee/v1
kind: Team
metadata: {name: storefront}
spec:
  owns: ../teams/storefront/
  max_gees: 20
  shared_max_cost_usd_per_day: 30
  repos: [https://github.com/acme/shop]
  guardrails:
    ceilings: {pr_workflow: draft}
---
apiVersion: gee/v1
kind: Team
metadata: {name: payments}
spec:
  owns: ../teams/payments/
  max_gees: 5
  shared_max_cost_usd_per_day: 15
  repos: [https://github.com/acme/ledger]
  guardrails:
    ceilings: {level: semi-autonomous}
    permissions:
      secrets: {mode: only, items: [payments-*]}
