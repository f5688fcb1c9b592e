"""What is said when there is nothing to do. It imports nothing, since the quick check says it too."""

NO_CHANGES = "No changes."
