"""The home on disk: revisions, transactions, the lock and the archive."""
