"""Whole jobs that join the parts: apply, rollback, import, sync."""
