# yaml-language-server: $schema=../../../schemas/gee.schema.json
apiVersion: gee/v1
kind: Gee
metadata:
  name: support
spec:
  mission: Draft an answer to each open ticket
  runtime:
    sandbox: networked # the server runs in the Gee's sandbox, and calls the help desk
  mcp_servers:
    - name: desk
      command: helpdesk-mcp # your own stdio server
      args: [--queue, support]
      env:
        HELPDESK_TOKEN: {secret: helpdesk-token} # GEE_SECRET_HELPDESK_TOKEN on the host
  guardrails:
    permissions:
      tools:
        mode: only
        items: [mcp__desk__list_tickets, mcp__desk__save_draft]
