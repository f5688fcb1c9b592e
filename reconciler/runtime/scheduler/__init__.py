"""Deciding what is due. The daemon acts on it, and `status` shows it."""
