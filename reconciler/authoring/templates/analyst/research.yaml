# yaml-language-server: $schema=../schemas/gee.schema.json
apiVersion: gee/v1
kind: Team
metadata:
  name: research
spec:
  description: Reads and reports, and runs no command.
  gees: [analyst]
  guardrails:
    permissions:
      tools:
        mode: only
        items: [Read, Glob, Grep, Write, Remember, UpdateObjective]
    resource_limits:
      max_cost_usd_per_day: 2
