"""The forge's token: in a variable or, for one that expires, in a file or printed by a command."""

import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from reconciler.diagnostics import GeeError, Unavailable
from reconciler.secrets import host_masker, note_host_secret
from reconciler.settings import HostSettings
from reconciler.text import shorten

FILE, COMMAND = HostSettings.forge_token_file.name, HostSettings.forge_token_command.name
COMMAND_SECONDS = 30


@dataclass(frozen=True)
class TokenSource:
    variable: str
    value: str = field(repr=False)
    """The token itself, a path or a command."""
    environ: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    @property
    def renews(self) -> bool:
        return self.variable in (FILE, COMMAND)

    def read(self) -> str:
        """The token as it is now."""
        if not self.renews:
            if not _is_token(self.value):
                raise GeeError(
                    f"{self.variable} holds a space or a character that no token has", "copy it again"
                )
            return self.value
        data = self._from_file() if self.variable == FILE else self._from_command()
        token = data.decode("utf-8-sig", errors="replace").strip()
        if not _is_token(token):
            gave = "more than a token" if token else "no token"
            raise Unavailable(f"{self.variable} gave {gave}", "it must give the token alone, on one line")
        note_host_secret(token)
        return token

    def _from_file(self) -> bytes:
        try:
            return Path(self.value).expanduser().read_bytes()
        except OSError as error:
            # The value isn't quoted, since someone may have put the token itself there.
            raise Unavailable(
                f"cannot read the file that {FILE} names: {error.strerror}",
                "check its path and its permissions",
            ) from None

    def _from_command(self) -> bytes:
        remedy = "run it by hand, as the same user; it must print the token without asking anything"
        try:
            done = subprocess.run(
                ["/bin/sh", "-c", self.value],
                env=self.environ,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=COMMAND_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise Unavailable(f"{COMMAND} did not finish in {COMMAND_SECONDS} s", remedy) from None
        if done.returncode:
            said = " ".join(host_masker(self.environ)(done.stderr.decode(errors="replace")).split())
            why = f": {shorten(said, 300)}" if said else ""
            raise Unavailable(f"{COMMAND} exited with {done.returncode}{why}", remedy)
        return done.stdout


def _is_token(text: str) -> bool:
    return bool(re.fullmatch(r"[!-~]{1,8192}", text))
