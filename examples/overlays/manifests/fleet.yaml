# yaml-language-server: $schema=../../../schemas/gee.schema.json
# The base is the cautious version, for a laptop or staging. ../production/ is merged over it.
apiVersion: gee/v1
kind: Gee
metadata:
  name: triager
spec:
  mission: Sort new bug reports by how many customers they hurt
  model: haiku
  autonomous:
    level: supervised
    heartbeat_cron: 0 9 * * mon-fri
  guardrails:
    never_do: [Close a report]
    resource_limits: {max_cost_usd_per_day: 1}
