"""Errors, warnings and notes that say where, what, and what to do."""

from collections.abc import Iterable
from typing import ClassVar, Literal, NamedTuple

from reconciler.text import visible

FieldPath = tuple[str | int, ...]
Code = Literal["invalid", "not_found", "conflict", "forbidden", "unavailable"]


class Location(NamedTuple):
    file: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Diagnostic(NamedTuple):
    message: str
    remedy: str = ""
    location: Location | None = None
    severity: Literal["error", "warning", "note"] = "error"
    """A warning fails `--strict`. A note is advice, and never fails anything."""

    def as_json(self) -> dict[str, object]:
        place = self.location._asdict() if self.location else dict.fromkeys(Location._fields)
        return {"severity": self.severity, "message": self.message, "remedy": self.remedy, **place}

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        head = visible(f"{place}{self.severity}: {self.message}")
        return f"{head}\n  {visible(self.remedy)}" if self.remedy else head


class GeeError(Exception):
    """Something that the user can put right. The command prints it and exits 2."""

    code: ClassVar[Code] = "invalid"
    """Unless a subclass says otherwise, what was given is wrong: an argument, a manifest or a setting."""

    def __init__(self, message: str, remedy: str = "", location: Location | None = None) -> None:
        super().__init__(message)
        self.diagnostics: tuple[Diagnostic, ...] = (Diagnostic(message, remedy, location),)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))

    @property
    def message(self) -> str:
        return self.diagnostics[0].message


class NotFound(GeeError):
    """What was named does not exist."""

    code = "not_found"


class Conflict(GeeError):
    """The request is sound, but the present state stands in its way."""

    code = "conflict"


class Forbidden(GeeError):
    """A rule refuses it, and will refuse it again."""

    code = "forbidden"


class Unavailable(GeeError):
    """A database, a service, a disk or a program that it needs cannot be used."""

    code = "unavailable"


class DatabaseUnavailable(Unavailable):
    """Nothing may be spent or done until it is back."""


class Problems(GeeError):
    """Several diagnostics at once, at least one of them an error."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = in_reading_order(diagnostics)


def in_reading_order(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(sorted(set(diagnostics), key=lambda found: (found.location or Location(""), found.message)))


def raise_errors(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Raise if any is an error; otherwise hand back the warnings."""
    found = in_reading_order(diagnostics)
    if any(diagnostic.severity == "error" for diagnostic in found):
        raise Problems(found)
    return found


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    spellings = {candidate.lower(): candidate for candidate in sorted(known)}
    matches = get_close_matches(name.lower()[:100], spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    match = nearest(name, known)
    return f"did you mean '{match}'?" if match else otherwise


def install_extra(name: str) -> str:
    """Names no package: an index may have someone else's under gee's name."""
    return (
        f"install gee again with the extra `{name}`. It is on no package index, so in a clone of its "
        "repository run `pipx install --force '.[all]'`, or the same with `uv tool install`"
    )
