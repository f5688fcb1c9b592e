# yaml-language-server: $schema=../schemas/gee.schema.json
# A Gee that updates dependencies each Monday, in a draft pull request. It has no token.
apiVersion: gee/v1
kind: Gee
metadata:
  name: updater
spec:
  mission: Keep the project's dependencies current, and its tests passing.
  repos: [__REPO__]
  autonomous:
    level: semi-autonomous # Below `autonomous`, it asks before each command.
    worker_mode: true # It wakes only when it has work.
    pr_workflow: draft
  runtime: {sandbox: networked}
  guardrails:
    permissions:
      tools:
        mode: only
        items: [Read, Glob, Grep, Write, Edit, Bash, Git, OpenPullRequest, Remember, UpdateObjective]
      hosts:
        mode: only
        items: [pypi.org, files.pythonhosted.org, registry.npmjs.org] # Keep only your own registry's.
    resource_limits: {max_memory_mb: 4096, max_processes: 512, max_disk_mb: 5000}
---
apiVersion: gee/v1
kind: Objective
metadata:
  name: update-dependencies
spec:
  title: Update the dependencies
  description: |
    Find the dependencies that have a newer release, and update those with no breaking change.
    Run the tests, and leave out any update that makes them fail. Open one pull request
    that lists what you updated and what you left. If nothing needs updating, say so.
  assign: {gees: [updater]}
  for_each: {repos: all} # Each repository has its own activation, status and pull request.
  schedule: 0 6 * * mon
