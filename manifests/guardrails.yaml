# yaml-language-server: $schema=../schemas/gee.schema.json
apiVersion: gee/v1
kind: Guardrail
metadata:
  name: company-wide
spec:
  description: What holds for every Gee, whatever its own manifest says.
  applies_to: all
  never_do:
    - Put a password, token or key in a commit, a message or a report
  always_do:
    - Say which claims you checked and which you assumed
  protected_paths:
    - .github/**
    - "**/CODEOWNERS"
  resource_limits:
    max_cost_usd_per_day: 15
  ceilings:
    sandbox: networked
    memory_visibility: system
  permissions:
    # No Gee, and no repo's `setup`, reaches any other host or is given any other repository.
    hosts: {mode: only, items: [pypi.org, files.pythonhosted.org]}
    repos: {mode: only, items: ["https://git.example.com/acme/*"]}
    secrets: {mode: none}
---
apiVersion: gee/v1
kind: Guardrail
metadata:
  name: customer-data
spec:
  description: A Gee that reads customer records has no network, and a person approves what it writes.
  applies_to:
    labels: {data: customer}
  never_do:
    - Copy customer records out of the repository that holds them
  ceilings:
    level: semi-autonomous
    sandbox: sealed
    pr_workflow: "off"
