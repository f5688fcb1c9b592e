import base64
import html
import json
import os
import random
import re
import shlex
import string
import textwrap
from urllib.parse import quote, quote_plus

import pytest

from reconciler.diagnostics import GeeError
from reconciler.masking import Masker
from reconciler.runtime.workspace.errors import NotPublished
from reconciler.safe_files import read_file, write_file
from reconciler.secrets import read_secret

VALUE = 'canary/"pass word"+0123456789'
TOKEN = "github_pat_" + "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=82))
PASSWORD = "Zq\"7x'$k`é\\9 w"
PUSHES = {"autonomous": {"pr_workflow": "draft"}}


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


@pytest.mark.parametrize("value", [TOKEN, PASSWORD, VALUE, "???>>>~~~???>>>~~~abcdefghijkl"])
def test_every_usual_encoding_is_masked(value):
    mask, data = Masker([value]), value.encode()
    for spelled in (
        json.dumps(value)[1:-1].replace("/", "\\/"),
        json.dumps(json.dumps(value, ensure_ascii=False)[1:-1])[1:-1],
        re.sub("%..", lambda found: found[0].lower(), quote(value)),
        quote_plus(value, safe="'$"),
        shlex.quote(value).strip("'"),
        repr(value)[1:-1],
        html.escape(value),
        data.hex(),
        data.hex(" ").upper(),
        textwrap.fill(data.hex(), 60),
    ):
        assert mask(f"is {spelled}.") == "is [masked].", spelled
    for before in range(60):
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            encoded = encode(b"\0" * before + data).decode()
            wrapped = "\r\n".join(re.findall(".{1,64}", encoded))
            for spelled in (encoded, wrapped, json.dumps(wrapped), quote(wrapped)):
                left = re.sub(r"\[masked\]|\\[rn]|%..|[A\W_]", "", mask(spelled))
                assert len(left) <= 1, spelled


def test_text_that_only_resembles_a_secret_is_left_alone():
    text = f"my db password, my_db_password, github_pat_other, postgres, {base64.b64encode(bytes(range(99)))}"
    assert Masker([TOKEN, "my-db-password", "postgresql://postgres:postgres@db/gee"])(text) == text
    assert Masker(["postgresql://gee:s3cr3t%21pw@db/gee"])("password s3cr3t!pw") == "password [masked]"


def test_what_a_shell_makes_of_a_credential_is_masked_and_never_pushed(bench):
    bench.environ |= {"GEE_SECRET_T": TOKEN, "GEE_SECRET_P": PASSWORD}
    with bench.open(credentials={"T": {"secret": "t"}, "P": {"secret": "p"}}, **PUSHES) as hands:
        for command in (
            "printf %s $T | base64",
            "printf user:$T | base64",
            "printf %s $T | od -An -tx1",
            "export -p | grep ' P='",
            "set | grep ^P=",
            'printf %q "$P"',
        ):
            shown = hands.sh(
                f"git reset -q --hard origin/main; {command} | tee leak; git add .; git commit -qm A"
            )
            assert "[masked]" in shown and len(shown) < 24, command
            assert "[masked]" in hands.ok("Read", file_path="leak")
            with pytest.raises(NotPublished, match=r"the value of [TP];"):
                hands.publish("gee/fixer/leak")
        assert hands.sh("printf %s $T | base64 | head -1") == "[masked]"


def test_no_secret_that_the_sandbox_can_read_is_pushed(bench):
    passed = {
        "PIP_TOKEN": "pip-canary-0123456789",
        "PROXY": "http://me:pr0xy-canary@proxy",
        "TIER": "staging-2-of-many",
    }
    bench.environ |= {"GEE_SECRET_DESK": TOKEN, "GEE_SECRET_REGION": "us-east-1", **passed}
    bench.environ["GEE_SANDBOX_ENV"] = ",".join(passed)
    server = {"name": "desk", "command": "true", "env": {"KEY": {"secret": "desk"}}}
    with bench.open(mcp_servers=[server], credentials={"REGION": {"secret": "region"}}, **PUSHES) as hands:
        commit = "git reset -q --hard origin/main; echo {} | tee log; git add -A; git commit -qm Log"
        for text, name in ((TOKEN, "desk"), ("$PIP_TOKEN", "PIP_TOKEN"), ("$PROXY", "PROXY")):
            assert "[masked]" in hands.sh(commit.format(text))
            with pytest.raises(NotPublished, match=f"the value of [^,]*{name}[^,]*;"):
                hands.publish("gee/fixer/log")
        hands.sh(commit.format("$REGION $TIER"))
        assert hands.publish("gee/fixer/log").commits


@pytest.mark.parametrize("change", ["revoked", "revoked during a wait", "replaced"])
def test_home_is_made_again_when_a_credential_is_taken_away(bench, change):
    bench.environ["GEE_SECRET_NPM"] = TOKEN
    repos = [{"url": bench.upstream.url, "setup": 'echo "token=$NPM" >~/.npmrc'}]
    credentials = {"NPM": {"secret": "npm"}}
    with bench.open(repos=repos, credentials=credentials) as hands:
        hands.sh("touch ~/kept")
    with bench.open(repos=repos, credentials=credentials) as hands:
        assert hands.sh("cat ~/kept ~/.npmrc") == "token=[masked]"
    bench.environ["GEE_SECRET_NPM"] = "new"
    options = {"resume": "wait" in change}
    with bench.open(options, repos=repos, credentials=credentials if change == "replaced" else {}) as hands:
        expected = {"revoked": "token=", "replaced": "token=new"}.get(change, "(no output)")
        assert hands.sh("cat ~/.npmrc 2>/dev/null; test ! -e ~/kept") == expected


@pytest.mark.parametrize("shown", [textwrap.fill(f"token={TOKEN}", 80), TOKEN[:-1], TOKEN[20:60]])
def test_a_token_that_is_wrapped_or_cut_is_hidden_too(shown):
    assert TOKEN[25:45] not in Masker([TOKEN])(shown)
    assert Masker(["the-shop-production-deploy-key"])("the-shop-production") == "the-shop-production"


def test_what_a_setup_wrote_down_is_erased_when_the_secret_is_withdrawn(bench):
    bench.environ["GEE_SECRET_NPM"] = TOKEN
    repos = [{"url": bench.upstream.url, "setup": 'echo "_authToken=$NPM" >.npmrc; git config a.b "$NPM"'}]
    with bench.open(repos=repos, credentials={"NPM": {"secret": "npm"}}) as hands:
        hands.sh("echo unfinished >app.py")
    del bench.environ["GEE_SECRET_NPM"]
    with bench.open(repos=repos) as hands:
        assert hands.sh("cat .npmrc app.py; git config a.b") == "_authToken=\nunfinished"
