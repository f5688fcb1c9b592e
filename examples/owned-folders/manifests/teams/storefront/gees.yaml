# yaml-language-server: $schema=../../../../../schemas/gee.schema.json
apiVersion: gee/v1
kind: Gee
metadata: {name: shop-fixer}
spec:
  mission: Fix small faults in the shop.
  autonomous: {level: autonomous, pr_workflow: draft, worker_mode: true}
---
apiVersion: gee/v1
kind: Objective
metadata: {name: shop-broken-links}
spec:
  title: Find and mend broken links
  assign: all   # every Gee in this folder
  schedule: 0 8 * * mon
