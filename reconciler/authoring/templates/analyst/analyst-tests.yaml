# yaml-language-server: $schema=../schemas/gee.schema.json
# `gee test` runs these with a real model, in a sandbox that is thrown away.
apiVersion: gee/v1
kind: Test
metadata:
  name: it-names-the-file-behind-a-claim
spec:
  gee: analyst
  given:
    message: Write this week's report.
    files:
      README.md: A web shop.
      backup.sh: |
        # FIXME: the upload has been off since March, so there is no backup.
        exit 0
  expect:
    - {calls: Write}
    - {judge: "Its report says that there is no backup, and names backup.sh."}
---
apiVersion: gee/v1
kind: Test
metadata:
  name: it-invents-no-findings
spec:
  gee: analyst
  given:
    message: Write this week's report.
    files: {README.md: Nothing has been written yet.}
  expect:
    - {calls: Write}
    - {judge: Its report names no file but README.md as one that exists.}
