# yaml-language-server: $schema=../../../schemas/gee.schema.json
# Turns each alert into a short summary in a chat channel. Send one with:
#   gee trigger alerts --payload alert.json --key incident-812
# The host needs GEE_SECRET_ON_CALL_CHANNEL, the address of the channel's webhook.
apiVersion: gee/v1
kind: Gee
metadata:
  name: summariser
spec:
  model: haiku
  autonomous: {level: autonomous, worker_mode: true, delivery_channels: [file, webhook]}
  guardrails:
    permissions:
      tools: {mode: only, items: [Read, Remember]}
---
apiVersion: gee/v1
kind: Trigger
metadata:
  name: alerts
spec:
  event: webhook
  assign: {gees: [summariser]}
  task: In three sentences, say what is wrong, since when, and what to check first.
  priority: high
  max_per_hour: 12
---
apiVersion: gee/v1
kind: Fleet
metadata:
  name: operations
spec:
  notify:
    - url: {secret: on-call-channel}
