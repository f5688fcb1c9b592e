# yaml-language-server: $schema=../schemas/gee.schema.json
apiVersion: gee/v1
kind: Trigger
metadata:
  name: fix-main
spec:
  event: check.failed
  repos: [https://git.example.com/acme/shop]
  assign: {gees: [worker]}
  task: Find what broke the build, and propose the smallest change that mends it.
  priority: high
  max_per_hour: 2
