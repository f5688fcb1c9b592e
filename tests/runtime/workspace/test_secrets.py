import os

import pytest

from reconciler.diagnostics import GeeError
from reconciler.safe_files import read_file, write_file
from reconciler.secrets import Masker, read_secret

VALUE = 'canary/"pass word"+0123456789'


def test_the_file_wins_over_the_variable_however_it_was_saved(tmp_path):
    environ = {"GEE_SECRETS_DIR": str(tmp_path), "GEE_SECRET_DB_PASS": "from the variable"}
    assert read_secret("db-pass", environ) == "from the variable"
    (tmp_path / "db-pass").write_bytes(b"\xef\xbb\xbffrom the file\r\n")
    assert read_secret("db-pass", environ) == "from the file"


@pytest.mark.parametrize(
    ("name", "said"),
    [("db-pass", "set GEE_SECRET_DB_PASS"), ("../x", "not the name"), ("utf16", "not UTF-8")],
)
def test_a_secret_that_cannot_be_had_says_why(tmp_path, name, said):
    (tmp_path / "utf16").write_text("value", encoding="utf-16")
    with pytest.raises(GeeError, match=said):
        read_secret(name, {"GEE_SECRETS_DIR": str(tmp_path)})


def test_masking_covers_encodings_and_single_lines():
    mask = Masker([VALUE, "-----BEGIN-----\nkey-material\n}", "1"])
    assert mask("canary%2F%22pass%20word%22%2B0123456789") == "[masked]"
    assert mask(r'{"a": "canary/\"pass word\"+0123456789"}') == '{"a": "[masked]"}'
    assert mask("2: key-material {1}") == "2: [masked] {1}"


def test_a_credential_reaches_the_shell_and_no_result(bench):
    bench.environ["GEE_SECRET_DB"] = VALUE
    with bench.open(credentials={"DB": {"secret": "db"}}) as hands:
        assert hands.sh('echo "$DB" | tee leak; echo ${#DB}') == f"[masked]\n{len(VALUE)}"
        hands.sh('printf "%1990s%s\\n" "" "$DB" >wide; git add .; git commit -qm "$DB"; ln -s "/$DB" link')
        results = [
            hands.ok("Read", file_path="leak"),
            hands.ok("Read", file_path="wide"),
            hands.ok("Grep", pattern="word"),
            hands.ok("Git", command="show"),
            hands.error("Write", file_path="link", content=""),
            hands.ask("preview", "Write", file_path="leak", content=""),
            hands.sh('for i in $(seq 30000); do echo "$i $DB"; done'),
            *(hands.sh(f'echo "{user}:$DB" | base64') for user in ("a", "ab", "abc")),
        ]
    for result in results:
        assert "[masked]" in result
        assert "canary" not in result


def test_the_host_follows_no_link_and_opens_no_pipe(tmp_path):
    output, private = tmp_path / "output", tmp_path / "private"
    private.write_text("private")
    write_file(output, "deep/report.md", b"report")
    (output / "link").symlink_to(private)
    (output / "up").symlink_to(tmp_path)
    os.mkfifo(output / "pipe")
    assert read_file(output, "deep/report.md", limit=3) == b"rep"
    for name in ("link", "up/private", "../private", str(private), "pipe", "deep", "absent"):
        assert read_file(output, name, limit=99) is None
    with pytest.raises(NotADirectoryError):
        write_file(output, "up/private", b"changed")
    write_file(output, "link", b"changed")
    assert private.read_text() == "private"
