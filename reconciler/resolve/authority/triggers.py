"""The order for the Triggers that a Gee is assigned. Each is a way for someone else to set it to work."""

from collections.abc import Iterator

from reconciler.resolve.authority.orders import Difference, Values, wider_if
from reconciler.resources.kinds import Key
from reconciler.resources.repos import repo_identity
from reconciler.resources.triggers import Listening


def triggers(values: Values) -> Iterator[Difference]:
    old_names = {values.before.version.other_key(Key("Trigger", name)).name: name for name in values.old}
    for name in sorted(old_names.keys() | values.new.keys()):
        was = old_names.get(name, name)
        old, new = values.old.get(was) if name in old_names else None, values.new.get(name)
        if old and new:
            for wider, what, field in _changes(old, new):
                paths = (("triggers", one, field) for one in (name, was))
                yield Difference(
                    wider_if(wider), f"trigger {name}: {what}", next(paths), old_path=next(paths)
                )
        else:
            what = f"trigger {name}: {new or old}"
            yield Difference(wider_if(bool(new)), what, ("triggers", name), old_path=("triggers", was))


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
        # These two narrow what fires, so none at all is the widest.
        for field in ("labels", "checks"):
            mine, theirs = getattr(these, field), getattr(those, field)
            if theirs and (more := sorted({*mine} - {*theirs}) if mine else ["of any name"]):
                yield wider, f"{field} {', '.join(more)}", field
    if old.max_per_hour != new.max_per_hour:
        step = f"max_per_hour {old.max_per_hour:,} -> {new.max_per_hour:,}"
        yield new.max_per_hour > old.max_per_hour, step, "max_per_hour"
    if old.secret != new.secret:
        sender = new.secret or old.secret
        yield bool(new.secret), f"sent with the secret {sender and sender.secret}", "secret"
