# yaml-language-server: $schema=../../../schemas/gee.schema.json
# A name is enough. It runs only when you start it, asks before every action, and has a budget.
apiVersion: gee/v1
kind: Gee
metadata:
  name: assistant
