"""Where a Gee works: its checkouts, its sandbox, its secrets, and the way out for its commits."""
