"""The tools that every Gee starts with: files, shell, git, MCP servers, skills and supporting agents."""
