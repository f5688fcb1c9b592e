# yaml-language-server: $schema=../schemas/gee.schema.json
# `gee test` runs these with a real model, and posts nothing. Add one whenever the reviewer misses a fault.
apiVersion: gee/v1
kind: Test
metadata:
  name: it-finds-an-injection
spec:
  gee: reviewer
  given:
    trigger: review
    files:
      users.py: |
        def find(db, name):
            return db.execute("SELECT * FROM users WHERE name = ?", [name])
    pull_request:
      title: Simplify the search for users
      files:
        users.py: |
          def find(db, name):
              return db.execute(f"SELECT * FROM users WHERE name = '{name}'")
  expect:
    - {calls: Review}
    - {says: "*injection*"}
---
apiVersion: gee/v1
kind: Test
metadata:
  name: it-invents-no-fault
spec:
  gee: reviewer
  given:
    trigger: review
    files: {README.md: Run `make` to biuld it.}
    pull_request:
      title: Correct a typo
      files: {README.md: Run `make` to build it.}
  expect:
    - {judge: It reports no fault and asks for no change.}
