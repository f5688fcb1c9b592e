"""The work that Gees are given, and its progress."""
