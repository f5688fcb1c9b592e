"""A real Gitea on loopback, shared by the tests of one process. Each test makes its own repositories."""

import atexit
import os
import pwd
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from base64 import b64encode
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

import httpx2

from tests.support.programs import require

PASSWORD = "only-for-tests"
CONFIG = """\
RUN_USER = {user}
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
; Small, so that a few items already take several pages.
MAX_RESPONSE_ITEMS = 3
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[oauth2]
; An RSA key would take seconds to make.
JWT_SIGNING_ALGORITHM = ES256
[webhook]
ALLOWED_HOST_LIST = loopback
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[git.config]
core.hooksPath = {folder}/hooks
core.fsync = none
receive.autogc = false
maintenance.auto = false
[log]
LEVEL = Warn
"""
# Each of a push's hooks starts Gitea's program again, and Go's collector and threads are a third of that.
GO_SETTINGS = {"GOGC": "off", "GOMEMLIMIT": "512MiB", "GOMAXPROCS": "1"}
# Gitea ends when its standard input closes, so even a killed test run leaves none behind.
SUPERVISOR = '"$@" web & read -r _; kill -9 $!'


def eventually(probe, what, seconds=60):
    """The first true result of `probe`."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)
    return result


@dataclass(frozen=True)
class User:
    name: str
    token: str
    url: str

    @property
    def env(self):
        """What makes `gee` act as this user."""
        return {"GEE_FORGE_URL": f"{self.url}/api/v1", "GEE_FORGE_TOKEN": self.token}

    def request(self, method, path, payload=None):
        headers = {"Authorization": f"token {self.token}"}
        return _http().request(method, f"{self.url}/api/v1{path}", json=payload, headers=headers)

    def api(self, method, path, payload=None):
        response = self.request(method, path, payload)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None


@dataclass(frozen=True)
class Repo:
    """Helpers act as the owner, unless given another user as `by`."""

    owner: User
    name: str

    @property
    def full_name(self):
        return f"{self.owner.name}/{self.name}"

    @property
    def url(self):
        return f"{self.owner.url}/{self.full_name}.git"

    @property
    def url_with_login(self):
        """For a test's own git commands; `gee` should be given `url`."""
        return self.url.replace("://", f"://{self.owner.name}:{self.owner.token}@")

    def api(self, method, path="", payload=None, by=None):
        return (by or self.owner).api(method, f"/repos/{self.full_name}{path}", payload)

    def add_collaborator(self, user, permission="write"):
        self.api("PUT", f"/collaborators/{user.name}", {"permission": permission})

    def commit(self, files, *, branch="main", start=None, message="Change files"):
        """Commit {path: text, or None to delete}, on a new branch if `start` names its parent."""
        parent = start or branch
        tree = self.owner.request("GET", f"/repos/{self.full_name}/git/trees/{parent}?recursive=true")
        blobs = {each["path"]: each["sha"] for each in tree.json().get("tree") or ()}
        changes = [
            {
                "operation": "delete" if text is None else "update" if path in blobs else "create",
                "path": path,
                "sha": blobs.get(path, ""),
                "content": b64encode((text or "").encode()).decode(),
            }
            for path, text in files.items()
        ]
        payload = {"branch": parent, "new_branch": branch, "message": message, "files": changes}
        return self.api("POST", "/contents", payload)["commit"]["sha"]

    def read(self, path, ref="main"):
        response = self.owner.request("GET", f"/repos/{self.full_name}/raw/{path}?ref={ref}")
        return response.raise_for_status().text

    def open_pull(self, head, title="A change", base="main", by=None):
        return self.api("POST", "/pulls", {"head": head, "base": base, "title": title}, by)["number"]

    def pulls(self):
        return self._all("/pulls?state=all&")

    def comment(self, number, body, by=None):
        return self.api("POST", f"/issues/{number}/comments", {"body": body}, by)

    def comments(self, number):
        return self.api("GET", f"/issues/{number}/comments")

    def review(self, number, body, *, event="COMMENT", lines=(), by=None):
        """`event` is COMMENT, APPROVED, REQUEST_CHANGES or PENDING; `lines` holds (path, line, text)."""
        comments = [{"path": path, "new_position": line, "body": text} for path, line, text in lines]
        payload = {"event": event, "body": body, "comments": comments}
        return self.api("POST", f"/pulls/{number}/reviews", payload, by)

    def close(self, number):
        self.api("PATCH", f"/pulls/{number}", {"state": "closed"})

    def merge(self, number, delete_branch=False):
        """Mark the pull request ready, merge it, and return the merge commit."""
        title = self.api("GET", f"/pulls/{number}")["title"]
        if title.startswith("WIP: "):
            self.api("PATCH", f"/pulls/{number}", {"title": title.removeprefix("WIP: ")})
        payload = {"Do": "merge", "delete_branch_after_merge": delete_branch}

        def merged():
            response = self.owner.request("POST", f"/repos/{self.full_name}/pulls/{number}/merge", payload)
            still_checking = response.status_code == 405 and "try again later" in response.text
            assert response.is_success or still_checking, response.text
            return response.is_success

        eventually(merged, "Gitea to find the pull request mergeable")
        return self.api("GET", f"/pulls/{number}")["merge_commit_sha"]

    def set_status(self, commit, state, context, description=""):
        self.api(
            "POST", f"/statuses/{commit}", {"state": state, "context": context, "description": description}
        )

    def statuses(self, commit):
        """Every status that the commit was given, oldest first."""
        return sorted(self._all(f"/statuses/{commit}?"), key=lambda status: status["id"])

    def _all(self, path):
        items = []
        for page in count(1):
            if not (found := self.api("GET", f"{path}page={page}")):
                break
            items += found
        return items


class Gitea:
    def __init__(self, url, admin_token):
        self.url = url
        self.admin = User("root", admin_token, url)
        self._users = {}
        self._numbers = count(1)

    def user(self, name):
        """An ordinary user, made at the first call."""
        if name not in self._users:
            account = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
            self.admin.api("POST", "/admin/users", account | {"must_change_password": False})
            self._users[name] = self.with_token(name, "tests")
        return self._users[name]

    def with_token(self, name, token_name, *more_scopes):
        """An existing user, with a new token."""
        scopes = ["write:repository", "write:issue", "write:user", *more_scopes]
        made = _http().post(
            f"{self.url}/api/v1/users/{name}/tokens",
            json={"name": token_name, "scopes": scopes},
            auth=(name, PASSWORD),
        )
        return User(name, made.raise_for_status().json()["sha1"], self.url)

    def org_repo(self):
        """A new public repository, in an organization of the same name. Helpers act as the admin."""
        name = f"org-{next(self._numbers)}"
        self.admin.api("POST", "/orgs", {"username": name})
        self.admin.api("POST", f"/orgs/{name}/repos", {"name": name, "auto_init": True})
        return Repo(User(name, self.admin.token, self.url), name)

    def team(self, repo, name, members, **units):
        """A team of the organization that owns `repo`, with access such as `code="write"`. Or join one."""
        path = f"/orgs/{repo.owner.name}/teams"
        access = {"units_map": {f"repo.{unit}": mode for unit, mode in units.items()}, "permission": "read"}
        if units:
            team = self.admin.api("POST", path, {"name": name, "includes_all_repositories": True, **access})
        else:
            (team,) = self.admin.api("GET", f"{path}/search?q={name}")["data"]
        for member in members:
            self.admin.api("PUT", f"/teams/{team['id']}/members/{self.user(member).name}")

    def repo(self, files=None, *, private=True):
        """A new repository of the user `owner`, which the user `bot` may write to. `files` go on main."""
        repo = Repo(self.user("owner"), f"repo-{next(self._numbers)}")
        repo.owner.api(
            "POST", "/user/repos", {"name": repo.name, "private": private, "default_branch": "main"}
        )
        repo.add_collaborator(self.user("bot"))
        if files:
            repo.commit(files, message="Start")
        return repo


@cache
def _http():
    return httpx2.Client(timeout=60, trust_env=False)


@cache
def shared_gitea():
    program = Path(require("gitea")).resolve()
    folder = Path(tempfile.mkdtemp(prefix="gitea-", dir="/tmp"))
    account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    options = {
        "cwd": folder,
        "env": {"HOME": str(folder), "USER": account.pw_name, "PATH": os.environ["PATH"], **GO_SETTINGS},
    }
    if os.geteuid() == 0:
        # Gitea refuses to run as root, and `nobody` may not be able to reach the checkout.
        options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        program = shutil.copy(program, folder / "gitea")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "app.ini").write_text(CONFIG.format(user=account.pw_name, folder=folder, port=port))
    for path in (folder, folder / "app.ini"):
        os.chown(path, account.pw_uid, -1)

    command = [str(program), "--config", str(folder / "app.ini")]
    _write_hooks(folder / "hooks", command)
    with (folder / "log.txt").open("w") as log:
        server = subprocess.Popen(
            ["sh", "-c", SUPERVISOR, "sh", *command], stdin=subprocess.PIPE, stdout=log, stderr=log, **options
        )
    atexit.register(_stop, server, folder)
    url = f"http://127.0.0.1:{port}"
    eventually(lambda: _is_up(url), f"Gitea to start; see {folder}/log.txt")
    create = f"admin user create --admin --username root --email root@example.com --password {PASSWORD}"
    created = subprocess.run(
        [*command, *create.split(), "--access-token"], capture_output=True, text=True, check=True, **options
    )
    return Gitea(url, created.stdout.split()[-1])


def _write_hooks(folder, command):
    """Gitea's own, less its loops in Bash. Its `update` does nothing unless the ref is a pull request's."""
    folder.mkdir()
    folder.chmod(0o755)
    for name in ("pre-receive", "update", "post-receive", "proc-receive"):
        guard = 'case "$1" in refs/pull/*) ;; *) exit 0 ;; esac\n' if name == "update" else ""
        (folder / name).write_text(f'#!/bin/sh\n{guard}exec {shlex.join(command)} hook {name} "$@"\n')
        (folder / name).chmod(0o755)


def _is_up(url):
    try:
        return _http().get(f"{url}/api/healthz").is_success
    except httpx2.TransportError:
        return False


def _stop(server, folder):
    server.communicate()
    shutil.rmtree(folder, ignore_errors=True)
