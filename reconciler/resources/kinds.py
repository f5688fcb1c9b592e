"""A manifest document: one resource, of one kind."""

from typing import Any, Literal, NamedTuple, Self

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from reconciler.diagnostics import GeeError, suggest
from reconciler.resources.base import Labels, Model, Name
from reconciler.resources.files import flatten
from reconciler.resources.gee import GeeSpec, TemplateSpec
from reconciler.resources.specs import (
    DEFAULT_FLEET,
    EndeavorSpec,
    FleetSpec,
    GuardrailSpec,
    ObjectiveSpec,
    PolicySpec,
    TeamSpec,
)
from reconciler.resources.tests import TestSpec
from reconciler.resources.triggers import TriggerSpec

API_VERSION = "gee/v1"


class Key(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

    @classmethod
    def parse(cls, text: str) -> "Key":
        kind, _, name = text.partition("/")
        return cls(kind, name)


class Metadata(Model):
    name: Name = Field(description="Up to 63 of a-z, 0-9 and inner hyphens. Unique in its kind.")
    labels: Labels = Field(default_factory=dict, description="For selectors and `gee get -l`.")
    prevent_delete: bool = Field(default=False, description="Refuse removal until an apply lifts this.")
    renamed_from: Name | None = Field(default=None, description="Take over what was applied under this name.")
    # The Team in whose folder it is declared. The loader sets it, and refuses it in a manifest. It is part
    # of the resource so that revisions and saved plans, which have no folders, keep the Team's bounds.
    owned_by: SkipJsonSchema[str | None] = Field(default=None, exclude_if=lambda team: team is None)


class Resource(Model):
    apiVersion: Literal["gee/v1"] = Field(description="The version of the manifest format.")
    kind: str
    metadata: Metadata = Field(description="Its name and labels.")
    spec: Any

    @property
    def key(self) -> Key:
        return Key(self.kind, self.metadata.name)

    def in_folder_of(self, team: str) -> Self:
        return self.model_copy(update={"metadata": self.metadata.model_copy(update={"owned_by": team})})

    def document(self) -> dict[str, Any]:
        """What was declared, with includes read in, as JSON values."""
        return self.model_dump(mode="json", exclude_unset=True)

    def manifest(self) -> dict[str, Any]:
        """The document as a person would write it: `files` holds text, or `{file: PATH}` where it cannot."""
        document = self.document()
        document["metadata"].pop("owned_by", None)
        if files := getattr(self.spec, "files", None):
            document["spec"]["files"] = {
                path: {"file": path} if blob.text is None or blob.executable else blob.text
                for path, blob in flatten(files).items()
            }
        return document


_KIND = "What kind of resource this is."
_SPEC = "What it should be."


class Gee(Resource):
    kind: Literal["Gee"] = Field(description=_KIND)
    spec: GeeSpec = Field(default=GeeSpec.model_construct(), description=_SPEC)


class GeeTemplate(Resource):
    kind: Literal["GeeTemplate"] = Field(description=_KIND)
    spec: TemplateSpec = Field(default=TemplateSpec.model_construct(), description=_SPEC)


class Team(Resource):
    kind: Literal["Team"] = Field(description=_KIND)
    spec: TeamSpec = Field(default=TeamSpec.model_construct(), description=_SPEC)


class Endeavor(Resource):
    kind: Literal["Endeavor"] = Field(description=_KIND)
    spec: EndeavorSpec = Field(default=EndeavorSpec.model_construct(), description=_SPEC)


class Guardrail(Resource):
    kind: Literal["Guardrail"] = Field(description=_KIND)
    spec: GuardrailSpec = Field(description=_SPEC)


class Policy(Resource):
    """A Guardrail that is pinned in a home. No manifest can declare one, so none can change one."""

    kind: Literal["Policy"]
    spec: PolicySpec


class Objective(Resource):
    kind: Literal["Objective"] = Field(description=_KIND)
    spec: ObjectiveSpec = Field(description=_SPEC)


class Trigger(Resource):
    kind: Literal["Trigger"] = Field(description=_KIND)
    spec: TriggerSpec = Field(description=_SPEC)


class Test(Resource):
    kind: Literal["Test"] = Field(description=_KIND)
    spec: TestSpec = Field(description=_SPEC)


class Fleet(Resource):
    kind: Literal["Fleet"] = Field(description=_KIND)
    spec: FleetSpec = Field(default=DEFAULT_FLEET, description=_SPEC)


# In the order that reports list them.
KINDS: dict[str, type[Resource]] = {
    kind.__name__: kind for kind in (Fleet, Guardrail, Endeavor, Team, GeeTemplate, Gee, Objective, Trigger)
}
STORED_KINDS: dict[str, type[Resource]] = {"Policy": Policy, **KINDS}
# A Test is read and checked with the others, and is never applied.
MANIFEST_KINDS: dict[str, type[Resource]] = {**KINDS, "Test": Test}
# Their guardrail fields stand directly in the spec.
GUARDRAIL_KINDS = ("Guardrail", "Policy")


def from_document(document: dict[str, Any]) -> Resource:
    return STORED_KINDS[document["kind"]].model_validate(document)


def kind_named(word: str) -> str:
    """A kind as typed on a command line: any case, singular or plural."""
    spellings = {kind.lower(): kind for kind in KINDS} | {"template": "GeeTemplate"}
    kind = spellings.get(word.lower().removesuffix("s"))
    if word.lower().removesuffix("s") == "test":
        raise GeeError(
            "Tests are never applied, so no fleet has any", "`gee test` runs them from the manifests"
        )
    if kind is None:
        raise GeeError(f"unknown kind '{word}'", suggest(word, KINDS, f"the kinds are {', '.join(KINDS)}"))
    return kind
