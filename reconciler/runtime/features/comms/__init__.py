"""Messages between Gees, and from people."""
