"""From declared resources to effective Gees. Pure."""
