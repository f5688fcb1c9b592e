# yaml-language-server: $schema=../../../schemas/gee.schema.json
# The host needs GEE_FORGE_URL and GEE_FORGE_TOKEN. The Gee never sees the token.
apiVersion: gee/v1
kind: Gee
metadata:
  name: fixer
spec:
  mission: Turn each objective into one small pull request
  repos:
    - url: https://git.example.com/acme/shop
      ref: main
      setup: make install # has the network; the Gee itself does not
  autonomous:
    level: autonomous
    worker_mode: true
    pr_workflow: draft
  guardrails:
    protected_paths: [.github/**, deploy/**]
---
apiVersion: gee/v1
kind: Objective
metadata:
  name: empty-cart
spec:
  title: Stop the checkout page from crashing on an empty cart
  assign: {gees: [fixer]}
