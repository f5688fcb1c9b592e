"""The process that runs Gees on schedule, and `tick`, which does one round of its work."""
