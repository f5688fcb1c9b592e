"""What a person changed in a form, carried over to the fleet's branch as it is now."""

from collections.abc import Mapping
from typing import Any

from reconciler.authoring.form_fields import Answers, Field, Mistakes, Values, as_answers
from reconciler.diagnostics import Diagnostic
from reconciler.resolve.provenance import item_name
from reconciler.text import shorten

_LONGEST_QUOTE = 2000


class Clash(Mistakes):
    """Someone else has changed the same setting. `seen` and `answers` are the form to show next."""

    code = "conflict"

    def __init__(self, by_field: Mapping[str, Diagnostic], seen: Answers, answers: Answers) -> None:
        super().__init__(by_field)
        self.seen, self.answers = seen, answers


class Changes:
    def __init__(self, fields: list[Field], seen: Answers, answers: Answers) -> None:
        self._answers = answers
        self._seen = {field: field.value(seen[field.name]) for field in fields}
        self._typed = {field: field.value(answers[field.name]) for field in fields}
        self.fields = [field for field in fields if self._typed[field] != self._seen[field]]

    def added(self, path: tuple[str, ...]) -> list[str]:
        """To a list of names."""
        lists = (field for field in self.fields if field.path == path)
        return [name for field in lists for name in self._typed[field] if name not in self._seen[field]]

    def onto(self, present: Values) -> Values:
        """The value that each changed field should have, unless it has that already."""
        shown = as_answers(present)
        now = {field: field.value(shown[field.name]) for field in present}
        wanted = {field: self._merged(field, present[field]) for field in self.fields}
        if clashing := [field for field in present if self._clashes(field, now[field])]:
            settings = {field.setting for field in clashing}
            theirs = {field.name: self._answers[field.name] for field in present if field.setting in settings}
            labels = {field: value for field, value in wanted.items() if field.form == "labels"}
            faults = {field.name: _overtaken(field, shown[field.name]) for field in clashing}
            raise Clash(faults, shown, shown | as_answers(wanted) | theirs | as_answers(labels))
        return {
            field: value for field, value in wanted.items() if field.value(field.shown(value)) != now[field]
        }

    def _merged(self, field: Field, present: Any) -> Any:
        seen, typed = self._seen[field], self._typed[field]
        if field.form == "labels":
            kept = {key: text for key, text in (present or {}).items() if key in typed or key not in seen}
            return kept | dict(pair for pair in typed.items() if pair not in seen.items())
        if field.is_unordered:
            names = map(item_name, present or ())
            # A name with a space in it was shown, and read back, as several.
            kept_names = [name for name in names if not {*field.value(name)} & ({*seen} - {*typed})]
            return sorted({*kept_names, *({*typed} - {*seen})})
        return typed

    def _clashes(self, field: Field, now: Any) -> bool:
        """Whether someone else has changed it, and this person has changed it or its other half."""
        seen, typed = self._seen[field], self._typed[field]
        ours = [changed for changed in self.fields if changed.setting == field.setting]
        if not ours or now in (seen, typed):
            return False
        if field.form == "labels":
            return any(len({seen.get(key), typed.get(key), now.get(key)}) == 3 for key in seen | typed)
        return not (field.is_unordered and ours == [field])


def _overtaken(field: Field, present: str) -> Diagnostic:
    state = f"is now '{shorten(present, _LONGEST_QUOTE)}'" if present else "is now empty"
    return Diagnostic(
        f"someone else has changed {field.label}, which {state}",
        "the form still has what you typed; review it again to put that in place of theirs",
    )
