"""The three-way comparison of desired, last written and live. Pure."""
