"""The `gee` command: parse, call, print."""
