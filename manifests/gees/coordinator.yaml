# yaml-language-server: $schema=../../schemas/gee.schema.json
apiVersion: gee/v1
kind: Gee
metadata:
  name: coordinator
spec:
  is_prime: true
  role: Project Coordinator
  description: Knows how the launch stands, and answers for the fleet
  model: haiku
  memory_visibility: system
  mission: Keep the people who run the launch told of what is done, late or blocked
  heartbeat: |
    - Read your messages.
    - Sum up the day in ten lines or fewer, with whatever needs a person first.
  autonomous:
    level: autonomous
    heartbeat_cron: 0 17 * * mon-fri
    orchestrator_mode: true
  guardrails:
    resource_limits:
      max_cost_usd_per_activation: 0.5
      max_cost_usd_per_day: 3
    permissions:
      tools:
        mode: only
        items: [Remember, SendMessage, SendNotification, UpdateLedger, UpdateObjective]
