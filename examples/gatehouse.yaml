# A support team's gateway. Every key is optional; docs/reference/settings.md has them all.
#
#   SHOP_KEY=... BILLING_KEY=... WEBHOOK_SECRET=... gatehouse check --config examples/gatehouse.yaml

listen: 127.0.0.1:8420

people:
  support-lead: {role: member, addresses: ["email:lead@example.com"]}
  support-bot: {role: member}

# Who may be written to, besides the people above.
recipients: ["email:*@example.com"]
# The outside ids that agents may name, by alias.
resources: {team-calendar: cal_8f2}
# Values that the gateway puts into calls.
context: {org_id: acme}

# Overrides for built-in verbs.
verbs:
  http.send: {min_role: admin}

upstreams:
  # An MCP server on stdio. Its tools' annotations say which of them are destructive.
  files:
    mcp:
      command: [npx, -y, "@modelcontextprotocol/server-filesystem", /srv/docs]
    verbs:
      write_file: {audit: [path]}

  # An MCP server on streamable HTTP.
  shop:
    mcp:
      url: http://127.0.0.1:9000/mcp
      headers: {Authorization: "Bearer ${SHOP_KEY}"}
    verbs:
      refund: {destructive: true, audit: [order, amount], context: {org: org_id}}
      notify: {recipients: {to: email}, requires_confirmation: true}
      book: {resources: [calendar]}

  # An HTTP API, which has only the verbs declared here.
  billing:
    http:
      base_url: https://billing.example.com/v1
      headers: {Authorization: "Bearer ${BILLING_KEY}"}
      idempotency_header: Idempotency-Key
    audit: [id]
    verbs:
      get_invoice:
        request: GET /invoices/{id}
        summary: Fetch one invoice.
      void_invoice:
        request: POST /invoices/{id}/void
        summary: Void an invoice.
        input:
          type: object
          properties: {id: {type: string}, reason: {type: string}}
          required: [id, reason]
          additionalProperties: false

profiles:
  # This replaces the built-in one, which doesn't hold @confirm.
  default:
    verbs: ["*"]
    approve: ["@destructive", "@confirm"]
  # gatehouse token create --person support-bot --profile support
  support:
    verbs: ["shop.*", "billing.*", "thread.*"]
    approve: ["@destructive", "@confirm"]
    policy: leads

approvals:
  policies:
    leads:
      approvers: [support-lead, "@admin"]
      ttl: 4h
      # Each is told of a request, and reminded before it expires.
      notify:
        - {webhook: "https://hooks.example.com/gatehouse", secret: "${WEBHOOK_SECRET}"}
        - {command: [./page-on-call], env: {TEAM: support}}
