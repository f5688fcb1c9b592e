"""RequestAuthority."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from pydantic import Field

from reconciler.diagnostics import Conflict, DatabaseUnavailable, GeeError
from reconciler.editing.requests import FORMS, Wish, granting
from reconciler.markdown import code_block, code_span
from reconciler.resolve.call_rules import Resolved
from reconciler.resolve.effective import EffectiveGee
from reconciler.runtime.agent.tool import RunTool, ToolError, ToolInput, ToolResult
from reconciler.runtime.context.states import State
from reconciler.runtime.fleet_repository import FleetRepository, fleet_repository, followed
from reconciler.runtime.forges import connect
from reconciler.runtime.state import authority_requests as requests
from reconciler.runtime.state.authority_requests import AuthorityRequest
from reconciler.runtime.state.payloads import Payload
from reconciler.text import count

_EVIDENCE_DAYS = 30
_EVIDENCE = {
    "tool": ("call", "of it had been denied"),
    "host": ("activation", "had been refused this host"),
    "limit": ("activation", "had been stopped by this limit"),
}


@dataclass(frozen=True)
class AuthorityRequested(Payload):
    kind = "authority"
    what: str
    url: str
    state: str


class Asking(State):
    key = "authority"
    task: str = ""


class RequestAuthorityInput(ToolInput):
    what: str = Field(
        max_length=300, description=f"{FORMS}, such as `host pypi.org` or `limit max_cost_usd_per_day 30`."
    )
    why: str = Field(
        pattern=r"\S", max_length=2000, description="For the people who decide. Leave out secrets."
    )


class RequestAuthority(RunTool[RequestAuthorityInput]):
    name = "RequestAuthority"
    description = (
        "Ask for one tool, one host or one higher limit that your work needs. It opens a pull request for "
        "people to review, so nothing changes now: finish what you can, and you are woken if they merge it. "
        "You can have one request open, and cannot repeat one that they closed."
    )
    input_model = RequestAuthorityInput

    @classmethod
    def applies_to(cls, gee: EffectiveGee) -> bool:
        return gee.may_request

    def resolve(self, call: RequestAuthorityInput) -> Resolved:
        return {"what": [[str(Wish.parse(call.what))]]}

    def check(self, call: RequestAuthorityInput) -> None:
        try:
            wish = Wish.parse(call.what)
        except GeeError as error:
            raise ToolError(f"{error.message} {error.diagnostics[0].remedy}".strip()) from None
        if not wish.obstacle(self._applied):
            raise ToolError(f"your guardrails already allow the {wish}")

    @property
    def _applied(self) -> EffectiveGee:
        """Without what an event takes away, which no manifest gives back."""
        return self._run.fleet.gees[self._run.gee.name].spec

    def preview(self, call: RequestAuthorityInput) -> str:
        return f"Open a pull request on the fleet's repository, for the {Wish.parse(call.what)}:\n{call.why}"

    def run(self, call: RequestAuthorityInput) -> ToolResult:
        run, wish = self._run, Wish.parse(call.what)
        try:
            followed(run.host.home)
            with fleet_repository(
                run.host.home, run.host.environ, connect(run.host, run.control)
            ) as repository:
                repository.mirror.watch = run.control.check
                url = self._ask(repository, wish, run.mask(call.why))
        except (DatabaseUnavailable, Conflict):
            raise
        except GeeError as error:
            problem = f"it could not ask for the {wish}: {error.message}"
            run.trail.problem("request for authority", problem, error.diagnostics[0].remedy)
            # The manifests are about other Gees too.
            told = error.message if error.code == "forbidden" else "people have been told why"
            raise ToolError(f"no request was made: {told}") from None
        return ToolResult(f"Asked, in {url}. You are woken if it is merged.")

    def _ask(self, repository: FleetRepository, wish: Wish, why: str) -> str:
        run = self._run
        # Once people have changed a limit, to ask about it is a new question.
        topic = (wish.obstacle(self._applied) or "") if wish.kind == "limit" else str(wish)
        self._refuse_repeats(repository, topic)
        edit = granting(repository.draft(), run.gee.name, wish)
        if not edit.files:
            raise Conflict(f"the fleet's branch already gives you the {wish}; it has yet to be applied")
        branch = f"gee-request/{run.gee.name}-{secrets.token_hex(4)}"
        about = run.gee.uid, run.id, run.host.clock.now(), str(wish), topic, why, run.states.of(Asking).task
        # The record comes first, so that a crash cannot lead to a second pull request.
        with run.control.transaction() as connection:
            requests.add(connection, AuthorityRequest(branch, *about))
        title = f"Let {run.gee.name} have the {wish}"
        pull = repository.propose(edit, title, self._introduction(wish, why), branch)
        with run.control.transaction() as connection:
            requests.change(connection, branch, state="open", url=pull.url)
        run.trail.record(
            AuthorityRequested(str(wish), pull.url, "open"), f"asked for the {wish}, in {pull.url}"
        )
        return pull.url

    def _refuse_repeats(self, repository: FleetRepository, topic: str) -> None:
        run = self._run
        with run.host.database.read() as connection:
            earlier = requests.find(connection, "opening", "open", "closed", gee_uid=run.gee.uid)
        for request in earlier:
            found = repository.find(request.branch)
            with run.control.transaction() as connection:
                if found:
                    requests.change(connection, request.branch, state=found.state, url=found.url)
                elif request.state == "opening":
                    requests.remove(connection, request.branch)
            if found and found.state == "open":
                raise Conflict(
                    f"your request for the {request.what} is still open, in {found.url}; wait for its answer"
                )
            if request.topic == topic and (found.state if found else request.state) == "closed":
                raise Conflict(f"people declined the {request.what}, in {request.url}; do without it")

    def _introduction(self, wish: Wish, why: str) -> str:
        run, (noun, happened) = self._run, _EVIDENCE[wish.kind]
        since = run.host.clock.now() - timedelta(days=_EVIDENCE_DAYS)
        with run.host.database.read() as connection:
            number = requests.denials(connection, run.gee.uid, wish.kind, wish.name, since)
        return (
            f"The Gee {code_span(run.gee.name)} asks for {code_span(str(wish))}. "
            f"In the last {_EVIDENCE_DAYS} days, {count(number, noun)} {happened}.\n\n"
            f"Its reason is in a model's words, and may be mistaken or misled:\n\n{code_block(why)}\n\n"
            f"`gee` wrote the edit, in activation {code_span(run.id)}. "
            "Merging this wakes the Gee. If you close it, the Gee cannot ask for this again."
        )
