"""Changing a home: plan, apply, roll back, delete."""
