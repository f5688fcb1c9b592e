"""A running activation, as the parts that its tools and hooks work with."""

from dataclasses import dataclass

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.masking import Masker
from reconciler.runtime.context.control import Control
from reconciler.runtime.context.models import ModelAccess
from reconciler.runtime.context.states import States
from reconciler.runtime.context.subject import Subject
from reconciler.runtime.context.trail import Trail
from reconciler.runtime.host import Host


@dataclass(frozen=True)
class Run:
    """Each part is safe to use from several threads."""

    subject: Subject
    control: Control
    trail: Trail
    models: ModelAccess
    states: States

    @property
    def id(self) -> str:
        return self.subject.activation_id

    @property
    def host(self) -> Host:
        return self.subject.host

    @property
    def fleet(self) -> AppliedFleet:
        return self.subject.fleet

    @property
    def gee(self) -> AppliedGee:
        return self.subject.gee

    @property
    def mask(self) -> Masker:
        return self.trail.mask
