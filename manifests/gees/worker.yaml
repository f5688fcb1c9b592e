# yaml-language-server: $schema=../../schemas/gee.schema.json
apiVersion: gee/v1
kind: Gee
metadata:
  name: worker
spec:
  extends: [engineer]
  replicas: 3
  role: Software Engineer
  description: Takes one objective at a time and turns it into a draft pull request
  mission: Finish the objectives that you are given, in changes small enough to review
  instructions: {file: ../text/worker.md}
  autonomous:
    worker_mode: true
    heartbeat_interval_seconds: 600
    pr_workflow: draft
  guardrails:
    permissions:
      tools:
        mode: only
        items: [Bash, Edit, Git, Glob, Grep, OpenPullRequest, Read, Remember, UpdateObjective, Write]
    resource_limits: {max_memory_mb: 4096, max_processes: 512, max_disk_mb: 5000}
