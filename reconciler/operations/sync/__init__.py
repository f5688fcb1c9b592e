"""Making a home follow a branch."""
