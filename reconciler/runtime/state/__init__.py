"""Runtime state in SQL, a module for each family of tables. Rows are keyed by uid."""
