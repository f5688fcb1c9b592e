"""Giving a new version a share of a Gee's work, and promoting or undoing it by what people keep."""
