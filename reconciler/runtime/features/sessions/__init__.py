"""Continuity: saved conversations, ledgers and the project log."""
