"""Gee-Code's files, both ways. Pure."""
