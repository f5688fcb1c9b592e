"""The console's forms: who may fill one in, and the pull request that its answers become."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from reconciler.actor import Actor
from reconciler.authoring import form_checks, form_edits
from reconciler.authoring.form_changes import Changes
from reconciler.authoring.form_fields import (
    ASSIGNEES,
    FIELDS,
    MODEL,
    REPOS,
    TEAMS,
    TEMPLATES,
    Answers,
    Kind,
    Mistakes,
    Values,
    as_answers,
    declared_values,
    default_values,
)
from reconciler.authoring.proposals import Proposed
from reconciler.diagnostics import Conflict, Diagnostic, GeeError, NotFound, suggest
from reconciler.editing.draft import Draft
from reconciler.editing.edit import Edit
from reconciler.forge.settings import forge_settings
from reconciler.markdown import code_span
from reconciler.operations import directory
from reconciler.operations.access import Scope, scope_of
from reconciler.operations.home import Home
from reconciler.resolve.provenance import Provenance
from reconciler.resolve.references import replica_names
from reconciler.resolve.view import FleetView
from reconciler.resources.base import valid_name
from reconciler.resources.kinds import Key
from reconciler.runtime.fleet_repository import FleetRepository, fleet_repository, followed

_UNSEEN = "it may be outside your access"
# Of two who propose the same edit at once, the second must find the pull request of the first.
_PROPOSING = threading.Lock()


def review_stamp(edit: Edit) -> str:
    """It changes with the edit or with its effect, which a merge into some other file can alter."""
    authority = edit.plan.authority
    spends = [(change.gee, change.spend_before, change.spend_after) for change in authority.gees]
    return sha256(repr((edit.digest, list(authority.in_groups()), spends, edit.reaches)).encode()).hexdigest()


@dataclass
class Form:
    """For a resource that is applied or, with no `name`, a new one."""

    scope: Scope
    kind: Kind
    name: str | None

    @classmethod
    def open(cls, home: Home, actor: Actor, kind: Kind, name: str | None) -> "Form":
        form = cls(scope_of(home, actor, "operator"), kind, name)
        if name is not None and kind == "Gee":
            form.scope.gee(name)
        elif name is not None:
            assignees = home.fleet().stored.assignees.get(name)
            if assignees is None or not (
                form.scope.is_whole or any(map(scope_of(home, actor).has, assignees))
            ):
                raise NotFound(f"no manifest declares an objective '{name}'")
            form._check_covered(assignees)
        return form

    @cached_property
    def _applied(self) -> FleetView:
        return self.scope.home.fleet().stored

    def check_can_propose(self) -> None:
        followed(self.scope.home.path)
        if not forge_settings(self.scope.home.environ):
            raise Conflict(
                "the console has no token for the forge, so it can open no pull request",
                "ask whoever looks after the host to give it GEE_FORGE_URL and GEE_FORGE_TOKEN",
            )

    def present(self) -> dict[str, str]:
        return as_answers(self._values(self._applied))

    def _values(self, fleet: FleetView) -> Values:
        """A new Gee's fields are empty, since what they default to depends on its templates."""
        if self.name:
            return declared_values(fleet, self.kind, self.name)
        return dict.fromkeys(FIELDS["Gee"]) if self.kind == "Gee" else default_values(self.kind)

    def replicas(self) -> list[str]:
        """The Gees that share its manifest, if any other does."""
        if self.kind != "Gee" or not self.name:
            return []
        declared = self._applied.gees[self.name].declared_as
        names = replica_names(declared, self._applied.spec(Key("Gee", declared)).replicas)
        return names if len(names) > 1 else []

    def notes(self) -> dict[str, list[str]]:
        """By field: where its value comes from, and what is in force where another scope allows less."""
        found = defaultdict(list)
        if self.kind == "Gee" and self.name:
            provenance = Provenance(self._applied, self._applied.gees[self.name])
            for field, origin in form_checks.origins(provenance, self._values(self._applied)):
                found[field.name].append(origin)
            for field, value, scopes in form_checks.held_back(provenance, FIELDS["Gee"]):
                found[field.name].append(f"In force: {value}, set by {scopes}.")
        return dict(found)

    def suggestions(self) -> dict[str, list[str]]:
        """By field, the names that it can take."""
        if self.kind != "Gee":
            return {}
        models = form_checks.model_names(self._applied)
        return {MODEL[0]: models, TEAMS[0]: self._teams, TEMPLATES[0]: self._templates}

    @cached_property
    def _teams(self) -> list[str]:
        return list(directory.group_names(self.scope.as_viewer(), "Team"))

    @cached_property
    def _templates(self) -> list[str]:
        """Not those that only others' Gees extend, since a review would show what they hold."""
        fleet, viewer = self._applied, self.scope.as_viewer()
        keys = [key for key in fleet.shared if key.kind == "GeeTemplate"]
        if viewer.is_whole or not keys:
            return [key.name for key in keys]
        theirs, others = set[str](), set[str]()
        for gee in fleet.gees.values():
            (theirs if viewer.has(gee.name) else others).update(gee.templates)
        unused = (key for key in keys if key.name not in others)
        return sorted(theirs | {key.name for key in unused if fleet.owner_of(key) in (None, *self._teams)})

    def submit(self, answers: Answers, seen: Answers, confirmed: str = "") -> Proposed:
        """The edit holds what differs between `seen`, which the form first showed, and `answers`.

        The pull request is opened only if `confirmed` is the `review_stamp` of that very edit.
        """
        home, changes = self.scope.home, Changes(FIELDS[self.kind], seen, answers)
        name = self.name or _new_name(answers["name"])
        if self.name and not changes.fields:
            raise GeeError("you have changed nothing", "change a field, and review it again")
        self._check_names(changes)
        with fleet_repository(home.path, home.environ) as repository:
            draft = self._guarded(repository.draft)
            wanted = self._change(draft, name, changes)
            edit = draft.finish([name] * (self.kind == "Gee"))
            self._check_reach(edit, name)
            findings = self._check_gee(edit, name, wanted) if self.kind == "Gee" else []
            if not edit.files:
                raise GeeError("this changes nothing on the fleet's branch")
            subject = edit.after.gees[name].declared_as if self.kind == "Gee" else name
            title = f"{'Change' if self.name else 'Add'} {self.kind}/{subject}"
            introduction = f"{code_span(self.scope.actor.name)} proposed this in the console."
            findings += _missing_repos(repository, changes.added(REPOS))
            proposed = Proposed(edit, title, introduction, findings)
            if confirmed == review_stamp(edit):
                with _PROPOSING:
                    proposed.pull_request = repository.propose(edit, title, introduction).url
        return proposed

    def _guarded(self, make: Callable[[], Draft]) -> Draft:
        """What is wrong with the branch may name any Gee."""
        try:
            return make()
        except GeeError:
            if self.scope.is_whole:
                raise
            raise Conflict(
                "the fleet's branch cannot be read now", "someone with access to every Gee can see why"
            ) from None

    def _check_names(self, changes: Changes) -> None:
        """Before validation, which would suggest names that they may not see."""
        if self.scope.is_whole:
            return
        for name in changes.added(TEAMS):
            if name not in self._teams:
                raise NotFound(f"unknown Team '{name}'", suggest(name, self._teams, _UNSEEN))
        for name in changes.added(TEMPLATES):
            if name not in self._templates:
                raise NotFound(f"unknown template '{name}'", suggest(name, self._templates, _UNSEEN))
        for name in changes.added(ASSIGNEES):
            self.scope.gees_named(name)

    def _change(self, draft: Draft, name: str, changes: Changes) -> Values:
        """Returns what it sets."""
        fleet, key = draft.fleet, Key(self.kind, name)
        if self.name and name not in (fleet.gees if self.kind == "Gee" else fleet.objectives):
            raise Conflict(f"the fleet's branch no longer has {key}", "someone has renamed or removed it")
        present = self._values(fleet)
        wanted = changes.onto(present)
        if self.name and not wanted:
            raise Conflict("the fleet's branch has this change already", "there is nothing left to propose")
        settings = form_edits.as_settings(wanted, present)
        required: form_edits.Settings = (
            {("title",): fleet.spec(key).title} if self.name and self.kind == "Objective" else {}
        )
        document = form_edits.as_document(key, {**required, **settings})
        form_checks.check_values(self.kind, document, changes.added(REPOS))
        if not self.name:
            form_edits.create(draft, key, settings)
        elif self.kind == "Gee":
            form_edits.change_gee(draft, fleet.gees[name], settings)
        else:
            form_edits.change_objective(draft, key, settings)
        return wanted

    def _check_gee(self, edit: Edit, name: str, wanted: Values) -> list[Diagnostic]:
        if not self.name or edit.before.gees[name].model != edit.after.gees[name].model:
            form_checks.check_model(edit.after, name)
        notes = list(form_checks.check_took_effect(edit, name, wanted)) if self.name else []
        return [*notes, *form_checks.advice(edit.after, name, wanted)]

    def _check_reach(self, edit: Edit, name: str) -> None:
        scope = self.scope
        keys = [change.key for change in edit.plan.changes]
        gees = {key.name for key in keys if key.kind == "Gee"}
        # An objective that gains or loses only this Gee is no change to its other assignees.
        for fleet in (edit.before, edit.after) if self.kind == "Objective" else ():
            gees.update(fleet.assignees.get(name, ()))
        if self.kind == "Gee" and not self.name:
            gees.remove(name)
            if not scope.would_have(edit.after.gees[name]):
                raise scope.refusal("the new Gee would be outside their access; put it in one of their teams")
        if not scope.is_whole and any(key.kind in ("Fleet", "Trigger") for key in keys):
            raise scope.refusal("it changes a file that the whole fleet uses")
        self._check_covered(sorted(gees))

    def _check_covered(self, gees: list[str]) -> None:
        if not all(map(self.scope.has, gees)):
            raise self.scope.refusal("it reaches Gees over which they lack the role operator")


def _missing_repos(repository: FleetRepository, urls: list[str]) -> Iterator[Diagnostic]:
    """No error, since the daemon's token may see more than the console's."""
    for url in filter(repository.forge_lacks, urls):
        message = f"the forge has no repository {url}, or none that the console may see"
        yield Diagnostic(message, "go back, and check its spelling", severity="warning")


def _new_name(typed: str) -> str:
    try:
        return valid_name(typed.strip())
    except ValueError as error:
        message, _, remedy = str(error).rpartition("\n")
        raise Mistakes.of("name", message, remedy) from None
