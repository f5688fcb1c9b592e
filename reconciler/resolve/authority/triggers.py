"""The order for the Triggers that a Gee is assigned. Each is a way for someone else to set it to work."""

from collections.abc import Iterator
from operator import eq

from reconciler.resolve.authority.orders import Difference, Values, wider_if
from reconciler.resources.guardrails import Permission
from reconciler.resources.kinds import Key
from reconciler.resources.repos import repo_identity
from reconciler.resources.triggers import Listening


def triggers(values: Values) -> Iterator[Difference]:
    old_names = {values.before.version.other_key(Key("Trigger", name)).name: name for name in values.old}
    # One that takes the place of another, under a new name, may let in no more than that did.
    for is_heir in (eq, _lets_in_no_more):
        for name in sorted(values.new.keys() - old_names.keys()):
            gone = (
                key
                for key, was in old_names.items()
                if key not in values.new and is_heir(values.old[was], values.new[name])
            )
            if replaced := next(gone, None):
                old_names[name] = old_names.pop(replaced)
    for name in sorted(old_names.keys() | values.new.keys()):
        was = old_names.get(name, name)
        old, new = values.old.get(was) if name in old_names else None, values.new.get(name)
        if old and new:
            for wider, what, field in _changes(old, new):
                paths = (("triggers", trigger_name, field) for trigger_name in (name, was))
                yield Difference(
                    wider_if(wider), f"trigger {name}: {what}", next(paths), old_path=next(paths)
                )
        else:
            what = f"trigger {name}: {new or old}"
            if new and new.max_per_hour > Listening.model_fields["max_per_hour"].default:
                what += f", up to {new.max_per_hour:,} an hour"
            yield Difference(wider_if(bool(new)), what, ("triggers", name), old_path=("triggers", was))


def _lets_in_no_more(old: Listening, new: Listening) -> bool:
    return not any(wider for wider, _, _ in _changes(old, new))


def _changes(old: Listening, new: Listening) -> Iterator[tuple[bool, str, str]]:
    for wider, these, those in ((True, new, old), (False, old, new)):
        yield from ((wider, kind, "event") for kind in these.event if kind not in those.event)
        known = set(map(repo_identity, those.repos))
        yield from ((wider, f"in {url}", "repos") for url in these.repos if repo_identity(url) not in known)
        if these.from_anyone and not those.from_anyone:
            yield wider, "from anyone", "from"
        elif not those.from_anyone:
            bots = {name.lower() for name in those.bots}
            yield from ((wider, f"from {name}", "bots") for name in these.bots if name.lower() not in bots)
        # A stranger's payload starts an exposed activation, which is given less.
        if those.distrusts_payloads and "webhook" in these.event and not these.distrusts_payloads:
            yield wider, "trusting its webhook's payloads", "from"
        yield from ((wider, *filtered) for filtered in _less_filtered(these, those))
    if old.max_per_hour != new.max_per_hour:
        step = f"max_per_hour {old.max_per_hour:,} -> {new.max_per_hour:,}"
        yield new.max_per_hour > old.max_per_hour, step, "max_per_hour"
    if old.secret != new.secret:
        sender = new.secret or old.secret
        yield bool(new.secret), f"sent with the secret {sender and sender.secret}", "secret"


def _less_filtered(these: Listening, those: Listening) -> Iterator[tuple[str, str]]:
    """`labels` and `checks` narrow what fires, so none is the widest, if an event is left to filter."""
    known_labels = {label.lower() for label in those.labels}
    more = {
        "labels": [label for label in these.labels if label.lower() not in known_labels],
        "checks": [check for check in these.checks if not Permission.among(those.checks, check)],
    }
    filtered = {"labels": {*these.forge_events} - {"check.failed"}, "checks": "check.failed" in these.event}
    for field, names in more.items():
        if filtered[field] and getattr(those, field) and (names or not getattr(these, field)):
            yield f"{field} {', '.join(sorted(names)) or 'of any name'}", field
