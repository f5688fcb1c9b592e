"""How a Gee grows: identity, beliefs, subconscious, priming and memory."""
