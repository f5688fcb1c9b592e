"""The proxy through which a Gee with limited hosts, and every remote MCP server, reaches the network."""
