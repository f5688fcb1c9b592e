"""A Gee asks for a tool, a host or a higher limit, and people answer with a merge."""
