"""Container images: pulling one, keeping it, and making it a sandbox's root."""
