"""`sync --signers`: whether a commit is signed by a key in an allowed-signers file."""

import codecs
import shutil
from pathlib import Path

from reconciler.diagnostics import Forbidden
from reconciler.runtime.workspace.mirror import Mirror

_LINE_FORM = (
    "each line of that file is an address and a public key, as in `kim@example.com ssh-ed25519 AAAA...`"
)
# The account's own git settings must not add to the keys that pass, as its GPG keyring would.
_ONLY_THESE_KEYS = (
    "gpg.openpgp.program=false",
    "gpg.x509.program=false",
    "gpg.ssh.program=ssh-keygen",
    "gpg.minTrustLevel=fully",
)


class SignatureRefused(Forbidden):
    pass


def check_signature(mirror: Mirror, commit: str, signers: str) -> None:
    """The file is read each time, so a key that is taken out of it stops passing at once."""
    _check_can_verify(signers)
    settings = (*_ONLY_THESE_KEYS, f"gpg.ssh.allowedSignersFile={signers}")
    options = [word for setting in settings for word in ("-c", setting)]
    # Only the status counts: for a key that is not listed, git still prints "Good".
    if mirror.git(*options, "--no-replace-objects", "verify-commit", commit, check=False).status == 0:
        return
    headers = mirror.git("--no-replace-objects", "cat-file", "commit", commit).text.partition("\n\n")[0]
    signature = next((line for line in headers.splitlines() if line.startswith("gpgsig")), None)
    sign = "push a commit that is signed with a listed key: `git -c gpg.format=ssh commit -S`"
    if signature is None:
        raise SignatureRefused(f"commit {commit[:10]} is not signed", sign)
    if "SSH SIGNATURE" not in signature:
        raise SignatureRefused(f"commit {commit[:10]} is signed, but not with an SSH key", sign)
    raise SignatureRefused(
        f"commit {commit[:10]} has no valid signature by a key in {signers}", f"{sign}; {_LINE_FORM}"
    )


def check_not_rewound(mirror: Mirror, commit: str, applied: str | None) -> None:
    """Whoever may push could otherwise bring back any signed commit, with what has been revoked since."""
    if not applied or applied == commit:
        return
    if (
        mirror.git("--no-replace-objects", "merge-base", "--is-ancestor", commit, applied, check=False).status
        == 0
    ):
        raise SignatureRefused(
            f"the branch was moved back to {commit[:10]}, which came before the applied {applied[:10]}",
            "restore the branch; to go back, push a signed revert, or run `gee rollback`",
        )


def _check_can_verify(signers: str) -> None:
    try:
        content = Path(signers).read_bytes()
    except OSError as error:
        raise SignatureRefused(
            f"cannot read the signers file {signers}: {error.strerror}",
            "put it there, or give another with --signers FILE",
        ) from None
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise SignatureRefused(f"the signers file {signers} is in UTF-16", "save it as UTF-8")
    if not shutil.which("ssh-keygen"):
        raise SignatureRefused(
            "ssh-keygen, which checks signatures, was not found", "install OpenSSH's client"
        )
