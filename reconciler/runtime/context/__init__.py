"""What the parts of a running activation share."""
