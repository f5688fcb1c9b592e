"""What a Gee can do: the gate, and a module for each family of tools."""
