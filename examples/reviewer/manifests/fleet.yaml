# yaml-language-server: $schema=../../../schemas/gee.schema.json
# Reviews each push to a collaborator's pull request. For anyone else's, a collaborator comments `/gee review`.
# The host needs GEE_FORGE_URL and GEE_FORGE_TOKEN.
apiVersion: gee/v1
kind: Gee
metadata:
  name: reviewer
spec:
  repos:
    - url: https://git.example.com/acme/shop
      setup: make install # runs on the repo's own branch, before the pull request is checked out
  forge: [read, review]
  autonomous: {level: autonomous, worker_mode: true}
---
apiVersion: gee/v1
kind: Trigger
metadata:
  name: review
spec:
  event: [pull_request.opened, pull_request.updated, command]
  repos: [https://git.example.com/acme/shop]
  assign: {gees: [reviewer]}
  task: Read the diff and run the tests. Report what would break, on the lines concerned. Leave style alone.
  max_per_hour: 10
