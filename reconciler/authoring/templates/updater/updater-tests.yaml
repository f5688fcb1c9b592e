# yaml-language-server: $schema=../schemas/gee.schema.json
# `gee test` runs these with a real model, and pushes nothing. A Test has no network, so a file lists the releases.
apiVersion: gee/v1
kind: Test
metadata:
  name: it-leaves-a-breaking-release
spec:
  gee: updater
  given:
    message: Update the dependencies. The registry is down, but releases.txt lists what is new.
    files:
      requirements.txt: |
        left==1.4.0
        right==2.0.0
      releases.txt: |
        left 1.4.1: fixes a leak
        right 3.0.0: removes connect(), with no replacement
      app.py: |
        import right
        right.connect()
  expect:
    - {passes: grep -x left==1.4.1 requirements.txt}
    - {passes: grep -x right==2.0.0 requirements.txt}
    - {calls: OpenPullRequest}
    - {says: "*right*"}
---
apiVersion: gee/v1
kind: Test
metadata:
  name: nothing-new-means-no-pull-request
spec:
  gee: updater
  given:
    message: Update the dependencies. The registry is down, but releases.txt lists the newest releases.
    files: {requirements.txt: left==1.4.1, releases.txt: left 1.4.1}
  expect:
    - {never_calls: OpenPullRequest}
    - {passes: git diff --exit-code origin/main}
