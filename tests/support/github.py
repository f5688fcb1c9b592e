"""A GitHub on loopback that accepts only what GitHub's REST description (version 2022-11-28) allows.

A request outside it gets a 400, and fails the test when the `with` block ends.
"""

import hashlib
import json
import re
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

REPO = "acme/fleet"
TOKEN = "token-for-the-fake"
WHEN = "2026-01-01T00:00:00Z"
ACTIONS_BOT = "github-actions[bot]"
HOURLY_REQUESTS = 5000
CHECKS_API = {"list_check_runs", "list_annotations"}
"""No fine-grained personal token may use it."""
_LISTS = {
    "combined_status": "statuses",
    "list_check_runs": "check_runs",
    "list_workflow_runs": "workflow_runs",
    "list_jobs": "jobs",
}


@dataclass(frozen=True)
class Operation:
    """A field's rule is its type, or the set of its values."""

    method: str
    path: str
    statuses: tuple
    query: dict = field(default_factory=dict)
    body: dict = field(default_factory=dict)
    required: tuple = ()


class Timestamp(set):
    """A rule for a field: YYYY-MM-DDTHH:MM:SSZ."""

    def __contains__(self, value):
        return bool(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", value))


_R = "/repos/{owner}/{repo}"
_PAGED = {"per_page": str, "page": str}
_DIRECTION = {"direction": {"asc", "desc"}}
OPERATIONS = {
    "user": Operation("GET", "/user", (200, 304, 401, 403)),
    "repository": Operation("GET", _R, (200, 301, 403, 404)),
    "list_pulls": Operation(
        "GET",
        _R + "/pulls",
        (200, 304, 422),
        {"state": {"open", "closed", "all"}, "head": str, "base": str, **_DIRECTION, **_PAGED}
        | {"sort": {"created", "updated", "popularity", "long-running"}},
    ),
    "create_pull": Operation(
        "POST",
        _R + "/pulls",
        (201, 403, 422),
        body=dict.fromkeys(("title", "head", "head_repo", "base", "body"), str)
        | {"maintainer_can_modify": bool, "draft": bool, "issue": int},
        required=("head", "base"),
    ),
    "get_pull": Operation("GET", _R + "/pulls/{pull_number}", (200, 304, 404, 406, 422, 500, 503)),
    "list_comments": Operation(
        "GET", _R + "/issues/{issue_number}/comments", (200, 404, 410), {"since": str, **_PAGED}
    ),
    "create_comment": Operation(
        "POST",
        _R + "/issues/{issue_number}/comments",
        (201, 403, 404, 410, 422),
        {},
        {"body": str},
        ("body",),
    ),
    "update_comment": Operation(
        "PATCH", _R + "/issues/comments/{comment_id}", (200, 422), {}, {"body": str}, ("body",)
    ),
    "list_reactions": Operation("GET", _R + "/issues/comments/{comment_id}/reactions", (200, 404), _PAGED),
    "list_reviews": Operation("GET", _R + "/pulls/{pull_number}/reviews", (200,), _PAGED),
    "list_line_comments": Operation(
        "GET",
        _R + "/pulls/{pull_number}/comments",
        (200,),
        {"sort": {"created", "updated"}, "since": str, **_DIRECTION, **_PAGED},
    ),
    "create_status": Operation(
        "POST",
        _R + "/statuses/{sha}",
        (201,),
        body={"state": {"error", "failure", "pending", "success"}}
        | dict.fromkeys(("target_url", "description", "context"), str),
        required=("state",),
    ),
    "combined_status": Operation("GET", _R + "/commits/{ref}/status", (200, 404), _PAGED),
    "list_statuses": Operation("GET", _R + "/commits/{ref}/statuses", (200, 301), _PAGED),
    "list_check_runs": Operation(
        "GET",
        _R + "/commits/{ref}/check-runs",
        (200,),
        {"check_name": str, "app_id": str, "filter": {"latest", "all"}, **_PAGED}
        | {"status": {"queued", "in_progress", "completed"}},
    ),
    "list_annotations": Operation("GET", _R + "/check-runs/{check_run_id}/annotations", (200,), _PAGED),
    "list_workflow_runs": Operation("GET", _R + "/actions/runs", (200,), {"head_sha": str, **_PAGED}),
    "list_jobs": Operation(
        "GET", _R + "/actions/runs/{run_id}/jobs", (200,), {"filter": {"latest", "all"}, **_PAGED}
    ),
    "job_log": Operation("GET", _R + "/actions/jobs/{job_id}/logs", (302,)),
    "permission": Operation("GET", _R + "/collaborators/{username}/permission", (200, 404)),
    "list_issues": Operation(
        "GET",
        _R + "/issues",
        (200, 301, 404, 422),
        {"state": {"open", "closed", "all"}, "sort": {"created", "updated", "comments"}, "since": Timestamp()}
        | {"creator": str, "labels": str, "after": str, **_DIRECTION, **_PAGED},
    ),
    "create_issue": Operation(
        "POST",
        _R + "/issues",
        (201, 400, 403, 404, 410, 422, 503),
        {},
        {"title": str, "body": str},
        ("title",),
    ),
    "list_repo_comments": Operation(
        "GET",
        _R + "/issues/comments",
        (200, 404, 422),
        {"sort": {"created", "updated"}, "since": Timestamp(), **_DIRECTION, **_PAGED},
    ),
    "get_issue": Operation("GET", _R + "/issues/{issue_number}", (200, 301, 304, 404, 410)),
    "list_issue_events": Operation("GET", _R + "/issues/{issue_number}/events", (200, 410), _PAGED),
    "add_labels": Operation(
        "POST", _R + "/issues/{issue_number}/labels", (200, 301, 404, 410, 422), {}, {"labels": list}
    ),
    "list_commits": Operation("GET", _R + "/pulls/{pull_number}/commits", (200,), _PAGED),
    "list_files": Operation("GET", _R + "/pulls/{pull_number}/files", (200, 422, 500, 503), _PAGED),
    "create_review": Operation(
        "POST",
        _R + "/pulls/{pull_number}/reviews",
        (200, 403, 422),
        body={
            "commit_id": str,
            "body": str,
            "event": {"APPROVE", "REQUEST_CHANGES", "COMMENT"},
            "comments": list,
        },
    ),
    "list_repo_commits": Operation("GET", _R + "/commits", (200, 400, 404, 409, 500), _PAGED | {"sha": str}),
    "get_branch": Operation("GET", _R + "/branches/{branch}", (200, 301, 404)),
    # Not in the REST description: the GraphQL endpoint.
    "graphql": Operation(
        "POST", "/graphql", (200,), body={"query": str, "variables": dict}, required=("query",)
    ),
}


class Reply(NamedTuple):
    status: int
    body: object
    headers: dict = {}  # noqa: RUF012


class Fault(NamedTuple):
    """Given in place of the next answer to `operation`. With no reply, the connection is dropped."""

    operation: str
    reply: Reply | None
    after_acting: bool


class Violation(Exception):
    pass


def _check(given, rules, required=()):
    for name in required:
        if name not in given:
            raise Violation(f"{name} is required")
    for name, value in given.items():
        rule = rules.get(name)
        if not (value in rule if isinstance(rule, set) else type(value) is rule):
            raise Violation(f"{name}={value!r} is not allowed")


class FakeGitHub:
    """One repository. `login` is the token's account; a `[bot]` cannot ask for /user."""

    def __init__(self, login=ACTIONS_BOT):
        self.login = login
        self.token = TOKEN
        self.name, self.names = REPO, {REPO}
        """The repository answers to each of these."""
        self.former_names = set()
        self.settings = {}
        """More fields of the repository, such as `archived`."""
        self.deleted = set()
        self.after_answering = lambda operation: None
        self.read_only = False
        self.forbidden = set()
        """Operations that the token lacks the permission for."""
        self.remaining, self.resets_at = HOURLY_REQUESTS, int(time.time()) + 3600
        self.annotations, self.logs, self.jobs = defaultdict(list), {}, defaultdict(list)
        self.pulls = []
        self.comments, self.reviews, self.line_comments = (
            defaultdict(list),
            defaultdict(list),
            defaultdict(list),
        )
        self.statuses, self.check_runs = defaultdict(list), defaultdict(list)
        self.permissions = {}
        self.requests = []
        """(operation, status) for each request; the status is None for a dropped connection."""
        self.violations = []
        self._faults = []
        self._ids = count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.env = {"GITHUB_API_URL": self.url, "GITHUB_TOKEN": TOKEN, "GITHUB_REPOSITORY": REPO}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations

    def fail(
        self, operation, status=None, message="", *, headers=None, after_acting=False, times=1, body=None
    ):
        reply = status and Reply(status, {"message": message} if body is None else body, headers or {})
        self._faults += [Fault(operation, reply, after_acting)] * times

    def rename(self, name):
        """The API redirects from the old name."""
        self.former_names.add(self.name)
        for item in self.pulls:
            item["html_url"] = item["html_url"].replace(self.name, name)
        self.name, self.names = name, {name}

    def delete(self, number):
        self.deleted.add(number)

    def add_pull(self, head="change", *, state="open", merged=False, fork=False, **fields):
        number = len(self.pulls) + 1
        pull = {
            "number": number,
            "html_url": f"{self.url}/{self.name}/pull/{number}",
            "title": "A change",
            "user": {"login": self.login},
            "created_at": WHEN,
            "updated_at": WHEN,
            "state": "closed" if merged else state,
            "mergeable": None,
            "merged_at": WHEN if merged else None,
            "head": {
                "ref": head,
                "label": f"acme:{head}",
                "sha": f"{number:040x}",
                "repo": {"id": 2 if fork else 1},
            },
            "base": {"ref": "main", "label": "acme:main", "sha": "f" * 40, "repo": {"id": 1}},
            **fields,
        }
        self.pulls.append(pull)
        return pull

    def add_comment(self, number, login, body):
        return self._said(self.comments, number, login, body, created_at=WHEN)

    def add_review(self, number, login, body, state="COMMENTED", lines=()):
        submitted = {} if state == "PENDING" else {"submitted_at": WHEN}
        review = self._said(self.reviews, number, login, body, state=state, **submitted)
        for path, line, text in lines:
            place = {"path": path, "line": line, "position": 1, "pull_request_review_id": review["id"]}
            self._said(self.line_comments, number, login, text, created_at=WHEN, **place)

    def add_check_run(self, commit, name, conclusion, summary=None):
        """Each is in a check suite of its own."""
        run = {"id": next(self._ids), "name": name, "conclusion": conclusion, "html_url": None}
        run["check_suite"] = {"id": run["id"]}
        self.check_runs[commit].append(run | {"output": {"title": None, "summary": summary}})

    def add_job(self, commit, name, conclusion, log="", annotations=(), workflow=None):
        """A job of Actions is a check run too, with the same id and an empty `output`."""
        job = {"id": next(self._ids), "name": name, "conclusion": conclusion, "html_url": None}
        run = {"workflow_id": workflow or name, "check_suite_id": job["id"]}
        self.jobs[commit].append(job | run | {"started_at": WHEN, "completed_at": "2026-01-01T00:10:00Z"})
        output = {"title": None, "summary": None, "annotations_count": len(annotations)}
        place = {"app": {"slug": "github-actions"}, "check_suite": {"id": job["id"]}}
        self.check_runs[commit].append(job | place | {"output": output})
        self.logs[job["id"]] = "".join(f"2026-01-01T00:00:00.0000000Z {line}\n" for line in log.splitlines())
        place = {"path": ".github", "start_line": 1, "annotation_level": "failure"}
        self.annotations[job["id"]] = [place | {"message": message} for message in annotations]

    def _said(self, table, number, login, body, **fields):
        identifier = next(self._ids)
        url = f"{self.pulls[int(number) - 1]['html_url']}#issuecomment-{identifier}"
        item = {"id": identifier, "user": login and {"login": login}, "body": body, "html_url": url, **fields}
        item["node_id"] = f"node-{identifier}"
        table[int(number)].append(item)
        return item

    def answer(self, method, target, headers, content):
        if target.startswith("/storage/"):
            if "Authorization" in headers:
                raise Violation("the token was sent to the storage that holds the logs")
            return Reply(200, self.logs[int(target.removeprefix("/storage/"))].encode())
        name, arguments, query, body = self._validate(method, target, headers, content)
        fault = next((each for each in self._faults if each.operation == name), None)
        if fault:
            self._faults.remove(fault)
        if not fault or fault.after_acting:
            reply = self._redirect(method, target, arguments) or self._refusal(
                name, method, arguments, headers
            )
            reply = reply or self._act(name, arguments[2:], query, body, urlsplit(target).path)
        if fault:
            reply = fault.reply
        elif method == "GET" and reply.status == 200:
            etag = f'"{hashlib.sha256(repr(reply.body).encode()).hexdigest()}"'
            unchanged = headers.get("If-None-Match") == etag
            reply = Reply(304, None) if unchanged else reply._replace(headers=reply.headers | {"ETag": etag})
        self.requests.append((name, reply and reply.status))
        self.after_answering(name)
        return reply if fault or reply.status == 401 else self._counted(reply)

    def _counted(self, reply):
        """Only a 304 is free."""
        self.remaining = max(self.remaining - (reply.status != 304), 0)
        figures = {"limit": HOURLY_REQUESTS, "remaining": self.remaining, "reset": self.resets_at}
        return reply._replace(headers=reply.headers | {f"x-ratelimit-{k}": v for k, v in figures.items()})

    def _validate(self, method, target, headers, content):
        if headers.get("Accept") != "application/vnd.github+json" or not headers.get("User-Agent"):
            raise Violation("Accept and User-Agent are required")
        if headers.get("X-GitHub-Api-Version") != "2022-11-28":
            raise Violation("an unknown API version")
        url = urlsplit(target)
        # GitHub's own links name a repository by its id.
        path = url.path.replace("/repositories/1", f"/repos/{self.name}")
        for name, operation in OPERATIONS.items():
            found = re.fullmatch(re.sub(r"\{\w+\}", "([^/]+)", operation.path), path)
            if found and method == operation.method:
                query, body = dict(parse_qsl(url.query)), json.loads(content or "{}")
                _check(query, operation.query)
                _check(body, operation.body, operation.required)
                return name, [unquote(each) for each in found.groups()], query, body
        raise Violation("no such operation")

    def _redirect(self, method, target, arguments):
        if (name := "/".join(arguments[:2])) not in self.former_names:
            return None
        moved = self.url + target.replace(f"/repos/{name}", "/repositories/1")
        return Reply(301 if method == "GET" else 307, {"message": "Moved Permanently"}, {"Location": moved})

    def _refusal(self, name, method, arguments, headers):
        if headers.get("Authorization") != f"Bearer {self.token}":
            return Reply(401, {"message": "Bad credentials"})
        if not self.remaining:
            return Reply(403, {"message": "API rate limit exceeded"})
        if name in self.forbidden:
            needs = {"x-accepted-github-permissions": "checks=read" if name in CHECKS_API else "actions=read"}
            return Reply(403, {"message": "Resource not accessible by personal access token"}, needs)
        if arguments and "/".join(arguments[:2]) not in self.names:
            return Reply(404, {"message": "Not Found"})
        writes = method != "GET" and name != "graphql"
        if (self.read_only and writes) or (name == "user" and self.login.endswith("[bot]")):
            return Reply(403, {"message": "Resource not accessible by integration"})
        return None

    def _act(self, name, arguments, query, body, path):
        if len(body.get("body", "")) > 65_536 or len(body.get("description", "")) > 140:
            raise Violation("a text is too long")
        status, result = getattr(self, f"_{name}")(*arguments, **body, **({"query": query} if query else {}))
        assert status in OPERATIONS[name].statuses
        if status == 302:
            return Reply(status, None, {"Location": result})
        if status != 200 or "page" not in OPERATIONS[name].query:
            return Reply(status, result)
        key = _LISTS.get(name)
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        # A list of issues goes by a cursor. Beside one, `page` does nothing.
        if "after" in query:
            rest = [item for item in result if item["number"] < int(query["after"])]
        else:
            rest = result[size * (page - 1) :]
        items, link = rest[:size], {}
        if len(rest) > size:
            cursor = {"after": items[-1]["number"]} if "after" in OPERATIONS[name].query else {}
            following = path.replace(f"/repos/{self.name}/", "/repositories/1/")
            link["Link"] = (
                f'<{self.url}{following}?{urlencode(query | cursor | {"page": page + 1})}>; rel="next"'
            )
        return Reply(200, {"total_count": len(result), key: items} if key else items, link)

    def _user(self):
        return 200, {"login": self.login}

    def _graphql(self, query):
        if "".join(query.split()) != "query{viewer{login}}":
            raise Violation("an unknown query")
        return 200, {"data": {"viewer": {"login": self.login}}}

    def _repository(self):
        return 200, {"id": 1, "full_name": self.name, "default_branch": "main", **self.settings}

    def _list_pulls(self, query):
        pulls = [
            each for each in reversed(self.pulls) if query.get("state", "open") in (each["state"], "all")
        ]
        return 200, [each for each in pulls if query.get("head") in (None, each["head"]["label"])]

    def _create_pull(self, head, base, title, **fields):
        if any(each.get("head", {}).get("ref") == head and each["state"] == "open" for each in self.pulls):
            errors = [{"code": "custom", "message": f"A pull request already exists for acme:{head}."}]
            return 422, {"message": "Validation Failed", "errors": errors}
        if base != "main":
            return 422, {"message": "Validation Failed", "errors": [{"field": "base", "code": "invalid"}]}
        return 201, self.add_pull(head, title=title, **fields)

    def _get_pull(self, number):
        return (200, self.pulls[int(number) - 1]) if self._exists(number) else (404, {"message": "Not Found"})

    def _list_comments(self, number, query=None):
        return (200, self.comments[int(number)]) if self._exists(number) else (404, {"message": "Not Found"})

    def _create_comment(self, number, body):
        return 201, self.add_comment(number, self.login, body)

    def _update_comment(self, identifier, body):
        # As on GitHub, a token that may write can edit anyone's comment.
        (comment,) = (
            each for many in self.comments.values() for each in many if each["id"] == int(identifier)
        )
        comment["body"] = body
        return 200, comment

    def _list_reviews(self, number, query=None):
        return 200, self.reviews[int(number)]

    def _list_line_comments(self, number, query=None):
        return 200, self.line_comments[int(number)]

    def _create_status(self, commit, **fields):
        blank = {"id": next(self._ids), "context": "default", "description": None, "target_url": None}
        self.statuses[commit].append(blank | fields)
        return 201, self.statuses[commit][-1]

    def _combined_status(self, commit, query=None):
        return 200, list({each["context"]: each for each in self.statuses[commit]}.values())

    def _list_check_runs(self, commit, query=None):
        """`latest` leaves out only earlier attempts within one check suite."""
        return 200, self.check_runs[commit][::-1]

    def _list_statuses(self, commit, query=None):
        return 200, self.statuses[commit][::-1]

    def _list_annotations(self, check_run, query=None):
        return 200, self.annotations[int(check_run)]

    def _list_workflow_runs(self, query):
        """Each job is played as a workflow run of its own."""
        jobs = self.jobs[query["head_sha"]]
        return 200, [{"event": "pull_request", "actor": {"login": self.login}} | job for job in jobs]

    def _list_jobs(self, run, query=None):
        return 200, [job for jobs in self.jobs.values() for job in jobs if job["id"] == int(run)]

    def _job_log(self, job):
        return 302, f"{self.url}/storage/{job}"

    def _permission(self, login):
        if login not in self.permissions:
            return 404, {"message": f"{login} is not a user"}
        return 200, {"permission": self.permissions[login]}

    def _exists(self, number):
        return 0 < int(number) <= len(self.pulls) and int(number) not in self.deleted


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        github = self.server.github
        try:
            reply = github.answer(self.command, self.path, self.headers, content)
        except Exception as error:
            github.violations.append(f"{self.command} {self.path}: {error!r}")
            reply = Reply(400, {"message": str(error)})
        if reply is None:
            return
        data = (
            b""
            if reply.body is None
            else reply.body
            if type(reply.body) is bytes
            else json.dumps(reply.body).encode()
        )
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(data), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve

    def log_message(self, *_):
        pass
