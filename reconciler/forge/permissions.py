"""Who is proven to have write access to a repository. Everyone else is a stranger."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any
from urllib.parse import quote

from reconciler.forge.connection import Connection, Json
from reconciler.forge.errors import ForgeError

_ADMINISTERS = ("owner", "admin")
_CAN_PUSH = (*_ADMINISTERS, "write")


class WriteAccess(ABC):
    """It remembers its answers, so keep one only for a short while. Every method may raise `ForgeError`."""

    remedy: str
    """Which permission lets a token tell."""

    def __init__(self, api: Connection, repo: str) -> None:
        self._api, self._repo = api, repo
        self._answers: dict[str, bool | None] = {"": False}

    @abstractmethod
    def _can_push(self, login: str) -> bool | None:
        """None if the token may not know."""

    @abstractmethod
    def _people_to_try(self, own_login: str) -> list[str]:
        """If the token can tell of each of these, it can of anyone."""

    def is_proven(self, login: str) -> bool:
        if (login := login.lower()) not in self._answers:
            self._answers[login] = self._can_push(login)
        return bool(self._answers[login])

    def is_unknown(self, login: str) -> bool:
        """Whether this person is a stranger only because the token cannot tell."""
        return not self.is_proven(login) and self._answers[login.lower()] is None

    @property
    def shortfall(self) -> ForgeError | None:
        """What the token lacks, if an answer so far has been the worse for it."""
        if None not in self._answers.values():
            return None
        message = (
            f"the forge token cannot tell who has write access to {self._repo}, "
            "so people who have it may count as strangers"
        )
        return ForgeError(message, self.remedy, 403)

    def probe(self, own_login: str) -> ForgeError | None:
        """The shortfall, without waiting for someone to meet it."""
        return self.shortfall or next(
            (self.shortfall for login in self._people_to_try(own_login) if self.is_unknown(login)), None
        )

    def _has_write_permission(self, login: str) -> bool | None:
        path = f"/repos/{self._repo}/collaborators/{quote(login, safe='')}/permission"
        try:
            # A bot is no user, and the 404 that says so counts against the rate limit, as a 403 does.
            with (
                self._api.remembering(403, f"permissions of {self._repo}"),
                self._api.remembering(404, f"user {login} of {self._repo}"),
            ):
                return self._api.get(path)["permission"] in _CAN_PUSH
        except ForgeError as error:
            if error.status not in (403, 404):
                raise
            return None if error.status == 403 else False


class GitHubWriteAccess(WriteAccess):
    """`author_association` is no proof: it counts members who may only read."""

    remedy = (
        "give the token's account the Write role on the repository, "
        "and an App or a fine-grained token the permission Metadata: read"
    )

    def _can_push(self, login: str) -> bool | None:
        return self._has_write_permission(login)

    def _people_to_try(self, own_login: str) -> list[str]:
        return [own_login]


class GiteaWriteAccess(WriteAccess):
    """No one request tells.

    The assignees are all who can push and, in an organization, the members of its other teams too. A
    person's permission is told only to administrators, and leaves out what a team grants. A team's members
    are told only to each other and to the organization's owners.
    """

    remedy = (
        "give the token the scope read:organization, and add its account to the organization's Owners; or "
        "add it to each team that can push, and give it admin permission on the repository"
    )

    def __init__(self, api: Connection, repo: str) -> None:
        super().__init__(api, repo)
        self._members: dict[int, set[str] | None] = {}

    def _can_push(self, login: str) -> bool | None:
        if login not in self._assignees:
            return False
        if self._teams is None:
            return self._has_write_permission(login) or None
        pushing = [team for team in self._teams if _pushes(team)]
        others = [team for team in self._teams if not _pushes(team)]
        if self._is_in(others, login) is False:  # Then only write access can have made them an assignee.
            return True
        permitted = self._has_write_permission(login)
        if permitted is False:  # It would have told of an owner or an administrator.
            pushing = [team for team in pushing if team["permission"] not in _ADMINISTERS]
        answers = permitted, self._is_in(pushing, login)
        if True in answers:
            return True
        return None if None in answers else False

    def _people_to_try(self, own_login: str) -> list[str]:
        return sorted(self._assignees - {own_login.lower()})

    @cached_property
    def _assignees(self) -> set[str]:
        return {user["login"].lower() for user in self._api.get(f"/repos/{self._repo}/assignees")}

    @cached_property
    def _teams(self) -> list[Json] | None:
        """Those with any access to the repository. None if the token is not shown them all."""
        try:
            teams: list[Json] = self._api.get(f"/repos/{self._repo}/teams") or []
        except ForgeError as error:
            if error.status not in (403, 404, 405):
                raise
            return [] if error.status == 405 else None  # 405 says that a person owns it.
        return teams if any(team["permission"] == "owner" for team in teams) else None

    def _is_in(self, teams: list[Json], login: str) -> bool | None:
        lists = [self._members_of(team["id"]) for team in teams]
        if any(login in members for members in lists if members):
            return True
        return None if None in lists else False

    def _members_of(self, team: int) -> set[str] | None:
        if team not in self._members:
            try:
                users = self._api.pages(f"/teams/{team}/members")
                self._members[team] = {user["login"].lower() for user in users}
            except ForgeError as error:
                if error.status not in (403, 404):
                    raise
                self._members[team] = None
        return self._members[team]


def _pushes(team: Json) -> bool:
    units: dict[str, Any] = team.get("units_map") or {}
    return team["permission"] in _ADMINISTERS or units.get("repo.code") in _CAN_PUSH


def write_access(api: Connection, repo: str) -> WriteAccess:
    return (GiteaWriteAccess if api.settings.is_gitea else GitHubWriteAccess)(api, repo)
