"""Label queries as kubectl writes them: `env=prod,tier!=gold,owner,!retired`."""

import re
from collections.abc import Callable, Iterable, Mapping
from unicodedata import normalize

from reconciler.diagnostics import GeeError
from reconciler.text import one_or_many

_TERM = re.compile(r"(?P<key>[^!=()]+?)\s*(?:(?P<not>!)=|==?)\s*(?P<value>.*)|(?P<no>!)?(?P<bare>[^!=()]+)")


def _holds(term: re.Match[str], labels: Mapping[str, str]) -> bool:
    if term["bare"]:
        return (term["bare"].strip() in labels) != bool(term["no"])
    return (labels.get(term["key"]) == term["value"]) != bool(term["not"])


def label_filter(queries: Iterable[str]) -> Callable[[Mapping[str, str]], bool]:
    """Whether a resource's labels meet every term."""
    terms = []
    for query in one_or_many(queries):
        for written in normalize("NFC", query).split(","):
            if not (term := _TERM.fullmatch(written.strip())):
                remedy = "write KEY=VALUE, KEY!=VALUE, KEY or !KEY, with commas between them"
                raise GeeError(f"'{query}' is not a label query", remedy)
            terms.append(term)
    return lambda labels: all(_holds(term, labels) for term in terms)
