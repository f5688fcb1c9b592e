"""`gee serve`: the console, the HTTP API and the hooks. Each route parses, calls a service and answers."""
