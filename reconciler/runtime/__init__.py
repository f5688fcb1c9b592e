"""Running Gees: activations, their money, tools and records."""
