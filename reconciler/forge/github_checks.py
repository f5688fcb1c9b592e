"""GitHub's check runs, and why they failed.

No fine-grained personal token may use the Checks API. Such a token reads the jobs of Actions instead.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from reconciler.forge.base import OnRefusal
from reconciler.forge.errors import ForgeError, NotPermitted, RateLimited
from reconciler.forge.http import Connection, Json
from reconciler.forge.records import CheckResult, FailedCheck
from reconciler.forge.rest import author_of, finished_at, login_of, parse_time
from reconciler.text import shorten

MOST_ANNOTATIONS = 20
LOG_LINES, LOG_CHARACTERS = 80, 4_000
_FAILED = ("failure", "timed_out", "startup_failure")
_TIMED_OUT = "exceeded the maximum execution time"
_MAY_HAVE_TIMED_OUT = "It ran out of time, or a person cancelled it: this token may not read which."
_TIMESTAMP_OR_COLOUR = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*[A-Za-z]")


class GitHubChecks:
    def __init__(self, api: Connection, repo: str) -> None:
        self._api, self._repo, self._path = api, repo, f"/repos/{repo}"

    def failed(self, commit: str) -> list[FailedCheck]:
        with suppress(NotPermitted):
            return list(self._failed_check_runs(commit))
        return list(self._failed_jobs(commit))

    def passed(self, commit: str) -> set[str]:
        with suppress(NotPermitted):
            return _passed(self._newest_check_runs(commit))
        with suppress(NotPermitted):
            return _passed([job for run in self._newest_workflow_runs(commit) for job in self._jobs(run)])
        return set()

    def results_of(self, commit: str, check: FailedCheck) -> list[CheckResult]:
        if check.check_run:
            every = self._series(commit, self._check_runs(commit, "all"))
            series = next((runs for runs in every if check.check_run in (run["id"] for run in runs)), [])
        else:
            jobs = [job for run in self._workflow_runs(commit) for job in self._jobs(run, "all")]
            series = sorted((job for job in jobs if job["name"] == check.name), key=lambda job: job["id"])
        return [
            CheckResult(f"check-{run['id']}", run["conclusion"] == "success")
            for run in series
            if run["conclusion"] in ("success", "cancelled", *_FAILED)
        ]

    def explained(self, check: FailedCheck, on_refusal: OnRefusal) -> FailedCheck:
        """A failure is still news if its annotations or its log cannot be had."""
        try:
            if check.check_run:
                found = self._annotations(check.check_run)[:MOST_ANNOTATIONS]
                check = replace(check, annotations="\n".join(found))
            if check.job:
                with self._api.remembering(NotPermitted, f"actions of {self._repo}"):
                    log = self._api.download_tail(f"{self._path}/actions/jobs/{check.job}/logs")
                check = replace(check, log=_end_of(log))
        except RateLimited:
            raise
        except ForgeError as error:
            if isinstance(error, NotPermitted):
                on_refusal(error)
            check = replace(check, log=f"[not available: {error.message}]")
        return check

    def may_quote_strangers(
        self, commit: str, check: FailedCheck, is_collaborator: Callable[[str], bool], on_refusal: OnRefusal
    ) -> bool:
        """Whether a stranger set off its workflow, whose log can then hold their words.

        A workflow that answers an issue or a fork is among the checks of the default branch's head. One that
        answers a review is among the pull request's. And anyone can propose any of our branches.
        """

        def is_strangers(run: Json) -> bool:
            event, actor = run["event"], login_of(run.get("actor"))
            if event == "workflow_run":
                return not is_collaborator(actor)
            here = (run.get("repository") or {}).get("id")
            pulls = [pull for pull in run.get("pull_requests") or () if pull["base"]["repo"]["id"] == here]
            if event == "pull_request" or (event == "pull_request_target" and pulls):
                authors = (author_of(self._api.get(f"{self._path}/pulls/{pull['number']}")) for pull in pulls)
                from_fork = (run.get("head_repository") or {}).get("id") != here
                return from_fork or not (is_collaborator(actor) and all(map(is_collaborator, authors)))
            return bool(event.startswith(("issue", "discussion", "pull_request", "fork", "gollum")))

        if check.job is None and not check.id.startswith("run-"):
            return False
        try:
            runs = self._workflow_runs(commit)
            others = [run for run in runs if not is_strangers(run)]
            if check.job is None:  # It is named after its run, which can take its name from the event.
                return all(check.id != f"run-{run['id']}" for run in others)
            return len(others) < len(runs) and not any(
                job["id"] == check.job for run in others for job in self._jobs(run)
            )
        except NotPermitted as error:
            on_refusal(error)
            return True

    # The Checks API

    def _check_runs(self, commit: str, which: str) -> list[Json]:
        with self._api.remembering(NotPermitted, f"checks of {self._repo}"):
            path = f"{self._path}/commits/{commit}/check-runs"
            return list(self._api.stream(path, {"filter": which}, key="check_runs"))

    def _series(self, commit: str, runs: list[Json]) -> list[list[Json]]:
        """The runs of each check, oldest first. Two apps, or two workflows, can use one name."""
        workflows = {}
        if len({run["name"] for run in runs}) < len(runs):
            with suppress(NotPermitted):
                workflows = {
                    run["check_suite_id"]: run["workflow_id"]
                    for run in self._workflow_runs(commit)
                    if run.get("check_suite_id")
                }
        series: dict[object, list[Json]] = {}
        for run in sorted(runs, key=lambda run: run["id"]):
            app, suite = (run.get("app") or {}).get("slug"), (run.get("check_suite") or {}).get("id")
            if run["conclusion"] != "skipped":  # It says nothing of an earlier failure.
                series.setdefault((app, workflows.get(suite), run["name"]), []).append(run)
        return list(series.values())

    def _newest_check_runs(self, commit: str) -> list[Json]:
        """`latest` is for each check suite, and each new run of a workflow has a suite of its own."""
        return [series[-1] for series in self._series(commit, self._check_runs(commit, "latest"))]

    def _failed_check_runs(self, commit: str) -> Iterator[FailedCheck]:
        for run in self._newest_check_runs(commit):
            summary = "\n".join(filter(None, (run["output"]["title"], run["output"]["summary"])))
            # Actions reports a job that ran out of time as cancelled. Only an annotation tells which.
            if run["conclusion"] == "cancelled" and run["output"].get("annotations_count") != 0:
                summary = next((text for text in self._annotations(run["id"]) if _TIMED_OUT in text), "")
                if not summary:
                    continue
            elif run["conclusion"] not in _FAILED:
                continue
            job = run["id"] if (run.get("app") or {}).get("slug") == "github-actions" else None
            url = run["html_url"] or ""
            yield FailedCheck(
                f"check-{run['id']}", run["name"], summary, url, run["id"], job, at=finished_at(run)
            )

    def _annotations(self, check_run: int) -> list[str]:
        """Failures first."""
        found = self._api.get(f"{self._path}/check-runs/{check_run}/annotations", {"per_page": 100})
        return [
            "{path}:{start_line}: {annotation_level}: ".format_map(note) + shorten(note["message"] or "", 500)
            for note in sorted(found, key=lambda note: note["annotation_level"] != "failure")
        ]

    # Actions

    def _workflow_runs(self, commit: str) -> list[Json]:
        with self._api.remembering(NotPermitted, f"actions of {self._repo}"):
            return list(
                self._api.stream(f"{self._path}/actions/runs", {"head_sha": commit}, key="workflow_runs")
            )

    def _newest_workflow_runs(self, commit: str) -> list[Json]:
        runs = sorted(self._workflow_runs(commit), key=lambda run: run["id"])
        return list({run["workflow_id"]: run for run in runs if run["conclusion"] != "skipped"}.values())

    def _jobs(self, run: Json, which: str = "latest") -> list[Json]:
        with self._api.remembering(NotPermitted, f"actions of {self._repo}"):
            return list(
                self._api.stream(f"{self._path}/actions/runs/{run['id']}/jobs", {"filter": which}, key="jobs")
            )

    def _failed_jobs(self, commit: str) -> Iterator[FailedCheck]:
        for run in self._newest_workflow_runs(commit):
            if run["conclusion"] not in (*_FAILED, "cancelled", None):
                continue
            jobs = self._jobs(run)
            failed = [job for job in jobs if job["conclusion"] in _FAILED]
            # Beside a job that failed, a cancelled one was most likely stopped because of it.
            failed = failed or [job for job in jobs if _ran_until_stopped(job)]
            for job in failed:
                steps = (step["name"] for step in job.get("steps") or () if step["conclusion"] in _FAILED)
                summary = "\n".join(f"Failed at the step: {name}" for name in steps)
                said = _MAY_HAVE_TIMED_OUT if job["conclusion"] == "cancelled" else summary
                url = job["html_url"] or ""
                yield FailedCheck(
                    f"check-{job['id']}", job["name"], said, url, job=job["id"], at=finished_at(job)
                )
            if not failed and run["conclusion"] in _FAILED:
                name, said = run["name"] or "a workflow", "It failed outside any job."
                yield FailedCheck(f"run-{run['id']}", name, said, run["html_url"], at=finished_at(run))


def _passed(runs: list[Json]) -> set[str]:
    """A name that two workflows use has not passed while one of them has failed."""
    failed = {run["name"] for run in runs if run["conclusion"] in _FAILED}
    return {run["name"] for run in runs if run["conclusion"] == "success"} - failed


def _ran_until_stopped(job: Json) -> bool:
    """No time limit is shorter than a minute."""
    if job["conclusion"] != "cancelled" or not (job.get("started_at") and job.get("completed_at")):
        return False
    return parse_time(job["completed_at"]) - parse_time(job["started_at"]) >= timedelta(minutes=1)


def _end_of(log: str) -> str:
    """Up to the last error. What follows it is the runner tidying up."""
    lines = [_TIMESTAMP_OR_COLOUR.sub("", line) for line in log.splitlines()]
    errors = [number for number, line in enumerate(lines, 1) if line.startswith("##[error]")]
    return "\n".join(lines[: errors[-1] if errors else None][-LOG_LINES:])[-LOG_CHARACTERS:]
