# yaml-language-server: $schema=../../../schemas/gee.schema.json
# A Gee that updates dependencies each Monday. It reaches two hosts, and can read no secret.
# The host needs GEE_FORGE_URL, GEE_FORGE_TOKEN and GEE_SECRET_PACKAGE_INDEX.
apiVersion: gee/v1
kind: Gee
metadata:
  name: updater
spec:
  mission: Keep the shop's Python dependencies current, and its tests passing
  repos:
    - url: https://git.example.com/acme/shop
      setup: python3 -m venv .venv && .venv/bin/pip install -r requirements.txt
  autonomous: {level: autonomous, worker_mode: true, pr_workflow: draft}
  runtime: {sandbox: networked}
  credentials:
    # The sandbox gets a placeholder. The proxy puts the token into requests to this host, and no other.
    INDEX_TOKEN: {secret: package-index, hosts: [packages.example.com]}
  env:
    PIP_INDEX_URL: https://updater:${INDEX_TOKEN}@packages.example.com/simple
  guardrails:
    permissions:
      hosts: {mode: only, items: [packages.example.com, api.osv.dev]} # packages, and their advisories
    call_rules:
      - ask: [Bash]
        except: [".venv/bin/pip *", ".venv/bin/pip-audit *", ".venv/bin/pytest *", "ls *", "tail *"]
      - deny: [Write, Edit, MultiEdit]
        except: [requirements*.txt]
        reason: People change the code
    protected_paths: [.github/**]
    resource_limits: {max_memory_mb: 2048, max_processes: 256, max_disk_mb: 5000}
---
apiVersion: gee/v1
kind: Objective
metadata:
  name: update-dependencies
spec:
  title: Update requirements.txt, starting with the packages that have advisories
  assign: {gees: [updater]}
  schedule: 0 6 * * mon
