# yaml-language-server: $schema=../schemas/gee.schema.json
# A Gee that labels each new issue and says what it found. It has no token, no network and no shell.
apiVersion: gee/v1
kind: Gee
metadata:
  name: triager
spec:
  mission: Help the maintainers by giving each new issue a first, accurate reading.
  repos: [__REPO__]
  forge: [read, comment, label]
  forge_labels: [bug, duplicate, needs-info] # Create these labels in the repository.
  autonomous:
    level: semi-autonomous # Below `autonomous`, it asks before it posts.
    worker_mode: true # It wakes only when it has work.
  guardrails:
    permissions:
      tools:
        mode: only
        items: [Read, Glob, Grep, ReadForge, Comment, Label, Remember, UpdateObjective]
---
apiVersion: gee/v1
kind: Trigger
metadata:
  name: triage
spec:
  event: [issue.opened, issue.commented] # The second is a reply to its comment.
  repos: [__REPO__]
  # from: anyone # Without this, only collaborators' issues are answered.
  assign: {gees: [triager]}
  task: >-
    Look for a duplicate, find the code concerned, label the issue, and say what you found.
    After a reply, comment only if you have something to add.
