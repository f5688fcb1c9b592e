"""The console's pages, and the forms on them. Their templates are in `templates/`."""
