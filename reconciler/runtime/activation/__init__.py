"""One activation, from its prompt to the delivery of its result."""
