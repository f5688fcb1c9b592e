# yaml-language-server: $schema=../../../schemas/gee.schema.json
apiVersion: gee/v1
kind: Gee
metadata:
  name: worker
spec:
  replicas: 4
  mission: Finish the objective that you took
  autonomous:
    level: autonomous
    worker_mode: true # no open objective, no model call
    heartbeat_interval_seconds: 600
---
apiVersion: gee/v1
kind: Team
metadata:
  name: pool
spec:
  gees: [worker]
  repos: [https://git.example.com/acme/shop]
  shared_max_cost_usd_per_day: 25 # for the four together
---
apiVersion: gee/v1
kind: Objective
metadata:
  name: slow-tests
spec:
  title: Find out why the ten slowest tests are slow
  assign: {teams: [pool]}
  claim: one # the first worker to take it has it
