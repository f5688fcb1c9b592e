"""The children of an Objective with `for_each`. They follow from manifests: only progress is stored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from reconciler.resources.base import as_name
from reconciler.resources.repos import repo_key
from reconciler.resources.specs import ObjectiveSpec

SEPARATOR = "."
"""A child's uid and name are its parent's, this, and its own part. No other uid or name holds it."""


class AppliedObjective(NamedTuple):
    uid: str
    name: str
    spec: ObjectiveSpec
    repo: str = ""
    """A child's, as a URL."""
    gees: frozenset[str] = frozenset()
    """For a child: the names of the assignees that have its repository."""


def parent_of(uid: str | None) -> str | None:
    """The parent's uid, if this is a child's."""
    parent, is_child, _ = (uid or "").partition(SEPARATOR)
    return parent if is_child else None


def children_of(parent: AppliedObjective, repos: Mapping[str, Sequence[str]]) -> list[AppliedObjective]:
    """A uid depends only on the repository, so one that is removed and added again keeps its progress."""
    short_names = {url: as_name(repo_key(url).rpartition("/")[2]) or "repo" for url in repos}
    uses, children = Counter(short_names.values()), []
    for url, short in short_names.items():
        digest = sha256(repo_key(url).encode(errors="replace")).hexdigest()[:12]
        own_name = short if uses[short] == 1 else f"{short}-{digest[:6]}"
        own = {"title": f"{parent.spec.title}, in {own_name}", "claim": "one", "for_each": None}
        uid, name = parent.uid + SEPARATOR + digest, parent.name + SEPARATOR + own_name
        spec = parent.spec.model_copy(update=own)
        children.append(AppliedObjective(uid, name, spec, url, frozenset(repos[url])))
    return children
