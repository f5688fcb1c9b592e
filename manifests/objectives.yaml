# yaml-language-server: $schema=../schemas/gee.schema.json
apiVersion: gee/v1
kind: Objective
metadata:
  name: q1-sales
spec:
  title: Analyze Q1 sales trends
  description: {file: text/q1-sales.md}
  priority: high
  assign: {gees: [analyst]}
---
apiVersion: gee/v1
kind: Objective
metadata:
  name: weekly-sales-report
spec:
  title: Write last week's sales report
  description: Follow the weekly-report skill.
  assign: {gees: [analyst]}
  schedule: 0 8 * * mon
---
apiVersion: gee/v1
kind: Objective
metadata:
  name: fix-flaky-tests
spec:
  title: Fix the flaky checkout tests
  description: |
    Run the checkout tests twenty times. For each that fails only sometimes, find the cause and mend it.
    A retry or a longer sleep is not a fix.
  priority: high
  assign: {gees: [worker]}
  claim: one
---
apiVersion: gee/v1
kind: Objective
metadata:
  name: launch-risks
spec:
  title: Report what could delay the launch
  description: Tell the coordinator of anything in your own work that puts the launch at risk.
  priority: low
  assign: {gees: [reviewer, writer]}
  schedule: 0 9 * * thu
