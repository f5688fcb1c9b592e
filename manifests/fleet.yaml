# yaml-language-server: $schema=../schemas/gee.schema.json
apiVersion: gee/v1
kind: Fleet
metadata:
  name: acme
spec:
  owner: acme
  timezone: America/New_York
  guidance: {file: text/guidance.md}
  shared_max_cost_usd_per_day: 60
  max_concurrent_activations: 3
  notify:
    # The host supplies the address, as GEE_SECRET_OPS_WEBHOOK.
    - url: {secret: ops-webhook}
      events: [approval, budget, failure, held]
