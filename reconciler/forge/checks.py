"""Which checks have failed on a commit, and why. GitHub tells each kind of token in another way."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from reconciler.forge.connection import Connection, Json
from reconciler.forge.errors import ForgeError, RateLimited
from reconciler.forge.feedback import author_of
from reconciler.forge.records import FailedCheck
from reconciler.text import shorten

OnRefusal = Callable[[ForgeError], None]
"""Is told of each source that the token may not read. The other sources are still read."""

MOST_ANNOTATIONS = 20
LOG_LINES, LOG_CHARACTERS = 80, 4_000
_FAILED = ("failure", "timed_out", "startup_failure")
_TIMED_OUT = "exceeded the maximum execution time"
_MAY_HAVE_TIMED_OUT = "It ran out of time, or a person cancelled it: this token may not read which."
_TIMESTAMP_OR_COLOUR = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*[A-Za-z]")


def latest_statuses(api: Connection, repo: str, commit: str) -> Iterator[Json]:
    for status in api.pages(f"/repos/{repo}/commits/{commit}/status", key="statuses"):
        yield status | {"state": status["status"]} if api.settings.is_gitea else status


def failed_checks(api: Connection, repo: str, commit: str, on_refusal: OnRefusal) -> list[FailedCheck]:
    failed: list[FailedCheck] = []
    for source in (_statuses,) if api.settings.is_gitea else (_statuses, _check_runs_or_jobs):
        try:
            failed += source(api, repo, commit)
        except ForgeError as error:
            if error.status != 403:
                raise
            on_refusal(error)
    return failed


def passed_checks(api: Connection, repo: str, commit: str) -> set[str]:
    """Their names, from the sources that the token may read."""

    def read(subject: str, names: Callable[[Connection, str, str], list[str]]) -> list[str] | None:
        try:
            with api.remembering(403, f"{subject} of {repo}"):
                return names(api, repo, commit)
        except ForgeError as error:
            if error.status != 403:
                raise
            return None

    statuses = read("statuses", _good_statuses) or []
    runs = [] if api.settings.is_gitea else read("checks", _good_runs)
    if runs is None:  # Otherwise each job is among the check runs.
        runs = read("actions", _good_jobs) or []
    return {*statuses, *runs}


def _good_statuses(api: Connection, repo: str, commit: str) -> list[str]:
    return [each["context"] for each in latest_statuses(api, repo, commit) if each["state"] == "success"]


def _good_runs(api: Connection, repo: str, commit: str) -> list[str]:
    return [run["name"] for run in _latest_check_runs(api, repo, commit) if run["conclusion"] == "success"]


def _good_jobs(api: Connection, repo: str, commit: str) -> list[str]:
    jobs = (job for run in _latest_workflow_runs(api, repo, commit) for job in _jobs_of(api, repo, run))
    return [job["name"] for job in jobs if job["conclusion"] == "success"]


def _latest_check_runs(api: Connection, repo: str, commit: str) -> Iterator[Json]:
    return api.pages(f"/repos/{repo}/commits/{commit}/check-runs", {"filter": "latest"}, key="check_runs")


def _latest_workflow_runs(api: Connection, repo: str, commit: str) -> list[Json]:
    runs = api.pages(f"/repos/{repo}/actions/runs", {"head_sha": commit}, key="workflow_runs")
    latest = {(run["workflow_id"], run["event"]): run for run in sorted(runs, key=lambda run: run["id"])}
    return list(latest.values())


def _jobs_of(api: Connection, repo: str, run: Json) -> list[Json]:
    return list(api.pages(f"/repos/{repo}/actions/runs/{run['id']}/jobs", {"filter": "latest"}, key="jobs"))


def _time(result: Json) -> datetime | None:
    stamp = result.get("completed_at") or result.get("updated_at")
    return datetime.fromisoformat(stamp) if stamp else None


def may_quote_strangers(
    api: Connection,
    repo: str,
    commit: str,
    check: FailedCheck,
    is_collaborator: Callable[[str], bool],
    on_refusal: OnRefusal,
) -> bool:
    """Whether a stranger set off its workflow, whose log can then hold their words.

    A workflow that answers an issue or a fork is listed among the checks of the default branch's head. One
    that answers a review is listed among the pull request's. And anyone can propose any of our branches.
    """

    def is_strangers(run: Json) -> bool:
        event, actor = run["event"], (run.get("actor") or {}).get("login", "")
        if event == "workflow_run":
            return not is_collaborator(actor)
        here = (run.get("repository") or {}).get("id")
        pulls = [pull for pull in run.get("pull_requests") or () if pull["base"]["repo"]["id"] == here]
        if event == "pull_request" or (event == "pull_request_target" and pulls):
            authors = (author_of(api.get(f"/repos/{repo}/pulls/{pull['number']}")) for pull in pulls)
            from_fork = (run.get("head_repository") or {}).get("id") != here
            return from_fork or not (is_collaborator(actor) and all(map(is_collaborator, authors)))
        return bool(event.startswith(("issue", "discussion", "pull_request", "fork", "gollum")))

    if check.job is None and not check.id.startswith("run-"):
        return False
    try:
        with api.remembering(403, f"actions of {repo}"):
            runs = list(api.pages(f"/repos/{repo}/actions/runs", {"head_sha": commit}, key="workflow_runs"))
            others = [run for run in runs if not is_strangers(run)]
            if check.job is None:  # It is named after its run, which can take its name from the event.
                return all(check.id != f"run-{run['id']}" for run in others)
            return len(others) < len(runs) and not any(
                job["id"] == check.job for run in others for job in _jobs_of(api, repo, run)
            )
    except ForgeError as error:
        if error.status != 403:
            raise
        on_refusal(error)
        return True


def _statuses(api: Connection, repo: str, commit: str) -> list[FailedCheck]:
    with api.remembering(403, f"statuses of {repo}"):
        return [
            FailedCheck(
                f"status-{each['id']}",
                each["context"],
                each["description"] or "",
                each["target_url"] or "",
                at=_time(each),
            )
            for each in latest_statuses(api, repo, commit)
            if each["state"] in ("failure", "error")
        ]


def _check_runs_or_jobs(api: Connection, repo: str, commit: str) -> list[FailedCheck]:
    try:
        with api.remembering(403, f"checks of {repo}"):
            return list(_check_runs(api, repo, commit))
    except ForgeError as error:
        if error.status != 403:
            raise
    # No fine-grained personal token may use the Checks API, but it can be allowed to read Actions.
    with api.remembering(403, f"actions of {repo}"):
        return list(_jobs(api, repo, commit))


def _check_runs(api: Connection, repo: str, commit: str) -> Iterator[FailedCheck]:
    for run in _latest_check_runs(api, repo, commit):
        summary = "\n".join(filter(None, (run["output"]["title"], run["output"]["summary"])))
        # Actions reports a job that ran out of time as cancelled. Only an annotation tells the two apart.
        if run["conclusion"] == "cancelled" and run["output"].get("annotations_count") != 0:
            summary = next((each for each in _annotations(api, repo, run["id"]) if _TIMED_OUT in each), "")
            if not summary:
                continue
        elif run["conclusion"] not in _FAILED:
            continue
        job = run["id"] if (run.get("app") or {}).get("slug") == "github-actions" else None
        yield FailedCheck(
            f"check-{run['id']}", run["name"], summary, run["html_url"] or "", run["id"], job, at=_time(run)
        )


def _jobs(api: Connection, repo: str, commit: str) -> Iterator[FailedCheck]:
    for run in _latest_workflow_runs(api, repo, commit):
        if run["conclusion"] not in (*_FAILED, "cancelled", None):
            continue
        jobs = _jobs_of(api, repo, run)
        # Beside a job that failed, a cancelled one was most likely stopped because of it.
        failed = [job for job in jobs if job["conclusion"] in _FAILED] or list(
            filter(_ran_until_stopped, jobs)
        )
        for job in failed:
            steps = (step["name"] for step in job.get("steps") or () if step["conclusion"] in _FAILED)
            summary = "\n".join(f"Failed at the step: {name}" for name in steps)
            said = _MAY_HAVE_TIMED_OUT if job["conclusion"] == "cancelled" else summary
            yield FailedCheck(
                f"check-{job['id']}", job["name"], said, job["html_url"] or "", job=job["id"], at=_time(job)
            )
        if not failed and run["conclusion"] in _FAILED:
            name = run["name"] or "a workflow"
            yield FailedCheck(
                f"run-{run['id']}", name, "It failed outside any job.", run["html_url"], at=_time(run)
            )


def _ran_until_stopped(job: Json) -> bool:
    """No time limit is shorter than a minute."""
    if job["conclusion"] != "cancelled" or not (job.get("started_at") and job.get("completed_at")):
        return False
    took = datetime.fromisoformat(job["completed_at"]) - datetime.fromisoformat(job["started_at"])
    return took >= timedelta(minutes=1)


def _annotations(api: Connection, repo: str, check_run: int) -> list[str]:
    """Failures first."""
    found = api.get(f"/repos/{repo}/check-runs/{check_run}/annotations", {"per_page": 100})
    return [
        "{path}:{start_line}: {annotation_level}: ".format_map(each) + shorten(each["message"] or "", 500)
        for each in sorted(found, key=lambda each: each["annotation_level"] != "failure")
    ]


def explained(api: Connection, repo: str, check: FailedCheck, on_refusal: OnRefusal) -> FailedCheck:
    """With its annotations and the end of its log. A failure is still news if they cannot be had."""
    try:
        if check.check_run:
            found = _annotations(api, repo, check.check_run)[:MOST_ANNOTATIONS]
            check = replace(check, annotations="\n".join(found))
        if check.job:
            with api.remembering(403, f"actions of {repo}"):
                log = api.download_tail(f"/repos/{repo}/actions/jobs/{check.job}/logs")
            check = replace(check, log=_end_of(log))
    except RateLimited:
        raise
    except ForgeError as error:
        if error.status == 403:
            on_refusal(error)
        check = replace(check, log=f"[not available: {error.message}]")
    return check


def _end_of(log: str) -> str:
    """Up to the last error. What follows it is the runner tidying up."""
    lines = [_TIMESTAMP_OR_COLOUR.sub("", line) for line in log.splitlines()]
    errors = [number for number, line in enumerate(lines, 1) if line.startswith("##[error]")]
    return "\n".join(lines[: errors[-1] if errors else None][-LOG_LINES:])[-LOG_CHARACTERS:]
