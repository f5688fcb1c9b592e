"""What is said when there is nothing to do. It imports nothing, since the quick check says it too."""

NO_CHANGES = "No changes."
NO_CHANGES_JSON = {
    "changes": [],
    "authority": [],
    "fleet_authority": [],
    "max_usd_per_day": {"before": None, "after": None},
    "versions": [],
    "orphans": [],
    "blockers": [],
    "notes": [],
}
