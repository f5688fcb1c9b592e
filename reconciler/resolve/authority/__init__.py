"""What a change lets each Gee do, and why."""
