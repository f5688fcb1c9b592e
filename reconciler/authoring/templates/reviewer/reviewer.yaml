# yaml-language-server: $schema=../schemas/gee.schema.json
# A Gee that reviews each push to a collaborator's pull request. It has no token, no network and no shell.
# For anyone else's pull request, a collaborator comments `/gee review`.
apiVersion: gee/v1
kind: Gee
metadata:
  name: reviewer
spec:
  mission: Find the faults in a change before it is merged.
  repos: [__REPO__]
  forge: [read, review]
  autonomous:
    level: semi-autonomous # Below `autonomous`, it asks before it posts.
    worker_mode: true # It wakes only when it has work.
  guardrails:
    permissions:
      tools:
        mode: only
        items: [Read, Glob, Grep, ReadForge, Review, Remember, UpdateObjective]
---
apiVersion: gee/v1
kind: Trigger
metadata:
  name: review
spec:
  event: [pull_request.opened, pull_request.updated, command]
  repos: [__REPO__]
  assign: {gees: [reviewer]}
  task: Read the diff and the code around it. Report what would break, on the lines concerned. Leave style alone.
  max_per_hour: 10
