# yaml-language-server: $schema=../../../../../schemas/gee.schema.json
apiVersion: gee/v1
kind: Gee
metadata: {name: ledger-checker}
spec:
  mission: Check that yesterday's ledger balances.
  credentials:
    LEDGER_TOKEN: {secret: payments-ledger-read}
---
apiVersion: gee/v1
kind: Guardrail
metadata: {name: payments-thrift}
spec:
  applies_to: all   # every Gee in this folder
  resource_limits: {max_cost_usd_per_day: 3}
