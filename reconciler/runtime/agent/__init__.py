"""The loop between a model and its tools, and the gate that each call passes."""
