"""A Gee's pull requests: one for each piece of work, followed until it is merged or closed."""
