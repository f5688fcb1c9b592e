# yaml-language-server: $schema=../../../schemas/gee.schema.json
# Manifests hold only the names of secrets. The host supplies `warehouse-read` from the
# file $GEE_SECRETS_DIR/warehouse-read, or from the variable GEE_SECRET_WAREHOUSE_READ.
apiVersion: gee/v1
kind: Team
metadata:
  name: data
spec:
  gees: [loader, viewer]
  credentials:
    WAREHOUSE_TOKEN: {secret: warehouse-read}
---
apiVersion: gee/v1
kind: Gee
metadata:
  name: viewer
spec:
  runtime: {sandbox: networked}
---
apiVersion: gee/v1
kind: Gee
metadata:
  name: loader
spec:
  runtime: {sandbox: networked}
  credentials:
    WAREHOUSE_TOKEN: {secret: warehouse-write} # its own wins over its team's
