# yaml-language-server: $schema=../../../schemas/gee.schema.json
# It has no repository, no files and no shell, so the tour needs no sandbox program.
# For a triager that labels issues on GitHub or Gitea, see docs/triage.md.
apiVersion: gee/v1
kind: Gee
metadata:
  name: triager
spec:
  mission: Give each new issue a first, accurate reading.
  instructions: Answer with bug, question or duplicate, and your reason. Ask a person about anything to do with money.
  autonomous: {level: semi-autonomous, worker_mode: true}
  may_ask: true
  runtime: {reflection: "off"}
  guardrails:
    permissions:
      tools: {mode: only, items: [AskUserQuestion]}
---
apiVersion: gee/v1
kind: Trigger
metadata:
  name: new-issue
spec:
  event: webhook
  assign: {gees: [triager]}
  task: Triage this issue.
---
apiVersion: gee/v1
kind: Test
metadata:
  name: a-crash-is-a-bug
spec:
  gee: triager
  given: {payload: Checkout crashes when the cart is empty}
  expect:
    - {says: "bug:*"}
---
apiVersion: gee/v1
kind: Test
metadata:
  name: a-repeat-is-a-duplicate
spec:
  gee: triager
  given: {payload: Checkout crashed for me too}
  expect:
    - {says: "duplicate:*"}
