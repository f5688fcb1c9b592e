"""The proxy through which a sandbox, and every remote MCP server, reaches the network."""
