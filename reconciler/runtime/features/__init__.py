"""What a Gee does beside using files. Each package has its own tools, prompt sections and hooks."""
