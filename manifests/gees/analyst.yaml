# yaml-language-server: $schema=../../schemas/gee.schema.json
apiVersion: gee/v1
kind: Gee
metadata:
  name: analyst
  labels: {data: customer}
  prevent_delete: true
spec:
  display_name: Data Analyst
  description: Analyzes datasets, builds visualizations, writes reports
  role: Senior Data Analyst
  model: opus
  mission: Analyze weekly sales data and produce reports every Monday
  instructions: {file: ../text/analyst.md}
  repos:
    - https://git.example.com/acme/sales-data
  autonomous:
    level: semi-autonomous
    heartbeat_interval_seconds: 3600
    worker_mode: true # an hour with no open objective costs nothing
    max_actions_per_activation: 30
    delivery_channels: [file, memory]
  guardrails:
    never_do:
      - Share raw customer data in reports
      - Delete source datasets
    always_do:
      - Anonymize PII before analysis
      - Include data source citations
    resource_limits:
      max_cost_usd_per_activation: 5
      max_files_written_per_activation: 20
    permissions:
      # Git stays allowed: Bash could run it anyway, and with pr_workflow off nothing is pushed.
      tools:
        mode: only
        items: [Bash, Edit, Git, Glob, Grep, Read, Remember, Skill, Task, UpdateObjective, Write]
  supporting_agents:
    - name: fact-checker
      description: Works a report's figures out again from the source data.
      system_prompt: Recompute each figure that you are given from the files it cites. List every mismatch.
      model: haiku
      tools: [Bash, Glob, Grep, Read]
  files:
    skills/weekly-report: {dir: ../skills/weekly-report}
