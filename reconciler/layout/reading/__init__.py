"""Gee-Code's files as resources: the reverse of rendering."""
