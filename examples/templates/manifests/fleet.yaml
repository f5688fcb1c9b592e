# yaml-language-server: $schema=../../../schemas/gee.schema.json
apiVersion: gee/v1
kind: GeeTemplate
metadata:
  name: careful
spec:
  model: haiku
  guardrails:
    never_do: [Present a guess as a fact]
    resource_limits: {max_cost_usd_per_day: 2}
---
apiVersion: gee/v1
kind: GeeTemplate
metadata:
  name: read-only
spec:
  guardrails:
    permissions:
      tools: {mode: only, items: [Glob, Grep, Read]}
---
apiVersion: gee/v1
kind: Gee
metadata:
  name: librarian
spec:
  extends: [careful, read-only]
  mission: Answer questions about the handbook
---
apiVersion: gee/v1
kind: Gee
metadata:
  name: researcher
spec:
  extends: [careful]
  mission: Look into one hard question at a time
  model: opus # replaces the template's
  guardrails:
    never_do: [Cite a source that you have not read] # adds to the template's
    resource_limits: {max_cost_usd_per_day: 30} # a template is a default, so this may be higher
