"""`sync --signers`, with real git and real keys."""

import json
import subprocess

import pytest

from reconciler import api
from tests.support.programs import require


@pytest.fixture
def keys(tmp_path):
    """`kim` is in the file `signers`, and `lee` is not."""
    folder = tmp_path / "the keys"
    folder.mkdir()
    for name in ("kim", "lee"):
        subprocess.run(
            [require("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True
        )
    (folder / "signers").write_text(f"kim@example.com {(folder / 'kim.pub').read_text()}")
    return folder


def push_signed(origin, mission, key):
    origin.push(mission)
    settings = "-c", "gpg.format=ssh", "-c", f"user.signingKey={key}"
    origin.project.git(*settings, "commit", "-q", "--amend", "--no-edit", "-S")


def refusal(origin, *flags):
    result = origin.sync(*flags, code=3)
    assert (result["state"], origin.running()) == ("refused", "Signed")
    return result["errors"][0]


def test_only_a_tip_signed_by_a_listed_key_is_applied(origin, project, keys):
    signers = keys / "signers"
    push_signed(origin, "Signed", keys / "kim")
    assert origin.sync("--signers", str(signers))["revision"] == 1

    origin.push("Unsigned")
    origin.mission.write_text("Drift")
    assert "is not signed" in refusal(origin)
    assert "is not signed" in project.gee("status").out + project.gee("status").err
    refusal(origin, "--path", "mistyped")

    push_signed(origin, "By another key", keys / "lee")
    assert f"no valid signature by a key in {signers}" in refusal(origin)

    push_signed(origin, "Signed again", keys / "kim")
    listed = signers.read_text()
    signers.unlink()
    assert "cannot read the signers file" in refusal(origin)
    signers.write_text("")
    assert "no valid signature" in refusal(origin)
    signers.write_text(listed, encoding="utf-16")
    assert "UTF-16" in refusal(origin)
    signers.write_text(f"# Who may change the fleet\n\n{listed}", encoding="utf-8-sig", newline="\r\n")
    assert (api.sync().state, origin.running()) == ("synced", "Signed again")

    origin.push("Unsigned")
    assert "or --no-signers" in project.gee("sync", "--once", "--signers", "").expect(2).err
    assert (api.sync(no_signers=True).state, origin.running()) == ("synced", "Unsigned")
    assert api.sync(signers=signers).state == "refused"


def test_a_signature_does_not_carry_over_to_other_files(origin, project, keys):
    push_signed(origin, "Signed", keys / "kim")
    origin.sync("--signers", str(keys / "signers"))
    signed = project.git("cat-file", "commit", "HEAD").strip().splitlines()
    origin.push("Changed")
    tree = project.git("rev-parse", "HEAD^{tree}").strip()
    (keys / "commit").write_text("\n".join([f"tree {tree}", *signed[1:], ""]))
    changed = project.git("hash-object", "-w", "-t", "commit", str(keys / "commit")).strip()
    project.git("update-ref", "HEAD", changed)
    assert "no valid signature" in refusal(origin)


def test_a_push_cannot_bring_back_an_older_signed_commit(origin, project, keys):
    push_signed(origin, "Revoked since", keys / "kim")
    project.git("tag", "old")
    push_signed(origin, "Signed", keys / "kim")
    origin.sync("--signers", str(keys / "signers"))
    project.git("reset", "-q", "--hard", "old")
    assert "was moved back" in refusal(origin)
    origin.sync("--ref", "old")
    assert (origin.sync()["state"], origin.running()) == ("synced", "Revoked since")


def test_the_accounts_own_gpg_adds_no_key(origin, project, keys, monkeypatch):
    push_signed(origin, "Signed", keys / "kim")
    origin.sync("--signers", str(keys / "signers"))
    gpg = keys / "gpg"
    gpg.write_text(
        "#!/bin/sh\ncat >/dev/null\n"
        "printf '\\n[GNUPG:] SIG_CREATED \\n' >&2\n"
        'case "$*" in *--verify*) printf "\\n[GNUPG:] GOODSIG 1 kim\\n[GNUPG:] TRUST_ULTIMATE 0\\n";;\n'
        "*) printf -- '-----BEGIN PGP SIGNATURE-----\\n\\nx\\n-----END PGP SIGNATURE-----\\n';; esac\n"
    )
    gpg.chmod(0o755)
    for name, value in {"COUNT": "1", "KEY_0": "gpg.program", "VALUE_0": str(gpg)}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    origin.push("By GPG")
    project.git("commit", "-q", "--amend", "--no-edit", "-S")
    project.git("verify-commit", "HEAD")
    assert "not with an SSH key" in refusal(origin)


def test_a_record_from_before_signers_still_opens(origin, project):
    origin.push("First")
    origin.sync()
    path = project.home / ".reconciler/sync/target.json"
    record = json.loads(path.read_text()) | {"format": 1}
    del record["signers"], record["own_widening"]
    path.write_text(json.dumps(record))
    assert api.sync().state == "synced"
