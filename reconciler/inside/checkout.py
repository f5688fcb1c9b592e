"""Moving a checkout from one commit to another without losing the Gee's work.

This is a program of its own, which runs in the checkout: `main(STEP, JSON)` prints its answer as JSON.
Any step may be killed. So untracked files are first parked in `.git/gee/`, and a marker there then says that
the working tree holds nothing of the Gee's. Whoever finds the marker may overwrite the tree.
"""

import filecmp
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

TOP = Path()
OURS = Path(".git/gee")
MOVING, PARKED, SET_ASIDE = OURS / "moving", OURS / "parked", OURS / "set-aside"
NEW_MODULES = Path(".git/modules-from-setup")
ATTRIBUTES = Path(".git/info/attributes")
BASE = "refs/gee/base"
# A commit that none of these holds is the Gee's own, and was never published.
NOT_OWN = ("--not", "--remotes", "--glob=refs/gee/*")
OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
AS_STORED = b" -text -eol -ident -filter -working-tree-encoding gee-as-stored\n"
GITLINK = "160000"
MOST_NAMED = 20
Answer = dict[str, Any]


class GitFailed(Exception):
    pass


def run(*args: str, at: Path = TOP, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    # With no network, a Git LFS file stays a pointer.
    settings = ("-c", "lfs.skipDownloadErrors=true", "-c", "submodule.recurse=false")
    return subprocess.run(["git", *settings, *args], cwd=at, input=stdin, capture_output=True)


def git(*args: str, at: Path = TOP, stdin: bytes = b"") -> str:
    done = run(*args, at=at, stdin=stdin)
    if done.returncode:
        raise GitFailed(done.stderr.decode(errors="replace")[-600:])
    return os.fsdecode(done.stdout).removesuffix("\n")


def ask(*args: str, at: Path = TOP) -> str:
    """Empty if git has no answer."""
    with suppress(GitFailed):
        return git(*args, at=at)
    return ""


def listed(*args: str, at: Path = TOP) -> list[str]:
    return git(*args, at=at).split("\0")[:-1]


def commit_of(name: str, at: Path = TOP) -> str:
    return ask("rev-parse", "-q", "--verify", f"{name}^{{commit}}", at=at)


def has_own_commits(name: str, at: Path = TOP) -> bool:
    return bool(git("rev-list", "-1", "--ignore-missing", name, *NOT_OWN, "--", at=at))


def add_lines(file: Path, lines: list[str]) -> None:
    file.parent.mkdir(exist_ok=True)
    old = os.fsdecode(file.read_bytes()).splitlines() if file.exists() else []
    known = set(old)
    if new := [line for line in lines if line not in known]:
        file.write_bytes(os.fsencode("\n".join([*old, *new, ""])))


def pattern_for(path: str) -> str:
    return "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path).replace("\n", "?")


# Submodules


def gitlinks(at: Path = TOP) -> dict[str, str]:
    entries = (entry.split("\t", 1) for entry in listed("ls-files", "-sz", at=at))
    return {path: facts.split()[1] for facts, path in entries if facts.startswith(GITLINK)}


def repositories(at: Path = TOP) -> Iterator[Path]:
    """This one, and then each submodule that is checked out."""
    yield at
    for path in gitlinks(at):
        if (at / path / ".git").exists():
            yield from repositories(at / path)


def git_folder(at: Path) -> Path:
    return Path(git("rev-parse", "--absolute-git-dir", at=at))


def note_upstream(name: str, commit: str, at: Path = TOP) -> None:
    """So that the commit does not pass for the Gee's own after a force push."""
    git("update-ref", f"refs/gee/seen/{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}", commit, at=at)


def update_submodules(at: Path = TOP) -> Iterator[str]:
    """Only those that have been cloned. Yields the ones whose commit cannot be had."""
    if not (links := gitlinks(at)):
        return
    declared = ask("config", "-zf", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$", at=at)
    for key, _, path in (entry.partition("\n") for entry in declared.split("\0")[:-1]):
        name, inner = key.removeprefix("submodule.").removesuffix(".path"), at / path
        present = (inner / ".git").exists()
        if path not in links or not (present or (git_folder(at) / "modules" / name).is_dir()):
            continue
        if not present or commit_of("HEAD", inner) != links[path] or MOVING.exists():
            update = ("submodule", "-q", "update", "--init", "--checkout", "--force")
            tries = (run(*update, *how, "--", path, at=at).returncode for how in (["--no-fetch"], []))
            if all(tries):
                yield str(inner)
                continue
            note_upstream("HEAD", "HEAD", inner)
        yield from update_submodules(inner)


def adopt_modules(new: Path, old: Path) -> None:
    """Setup cloned the submodules afresh. The earlier clones are kept, since they hold the Gee's commits."""
    if not new.is_dir():
        return
    if not old.exists():
        old.parent.mkdir(parents=True, exist_ok=True)
        new.rename(old)
    elif (new / "HEAD").is_file():
        shutil.copyfile(new / "config", old / "config")
        there = (f"--git-dir={old}", "--work-tree=.")
        refs = ("+refs/remotes/*:refs/remotes/*", "+refs/tags/*:refs/tags/*", "+HEAD:refs/gee/setup")
        git(*there, "fetch", "-q", "--update-shallow", "--no-recurse-submodules", str(new.absolute()), *refs)
        git(*there, "update-ref", "--no-deref", "HEAD", "refs/gee/setup")
        with suppress(FileNotFoundError):
            (new / "index").replace(old / "index")
        if (new / "lfs").is_dir():
            shutil.copytree(new / "lfs", old / "lfs", dirs_exist_ok=True)
        adopt_modules(new / "modules", old / "modules")
        (new / "HEAD").unlink()
    elif not (old / "HEAD").is_file():  # A submodule's name may have several parts.
        for folder in list(new.iterdir()):
            adopt_modules(folder, old / folder.name)


# What is the Gee's work


def is_as_checked_out(path: str, blob: str, at: Path) -> bool:
    """Git calls a file modified if it was committed against its attributes, as with CRLF under `text`."""
    file = at / path
    if file.is_symlink() or not file.is_file():
        return False
    if ask("hash-object", "--no-filters", "--", path, at=at) == blob:
        return True
    written = run("cat-file", "--filters", f"--path={path}", blob, at=at)
    return written.returncode == 0 and written.stdout == file.read_bytes()


def differences(at: Path) -> Iterator[tuple[str, bool]]:
    """Each tracked path that git calls changed, and whether it really is."""
    options = ("--porcelain=2", "-z", "-uno", "--no-renames", "--ignore-submodules=dirty")
    for entry in listed("status", *options, at=at):
        if entry.startswith("u "):
            yield entry.split(" ", 10)[10], True
        elif entry.startswith("1 "):
            _, state, _, _, mode, mode_now, _, blob, path = entry.split(" ", 8)
            if state != ".M" or mode != mode_now:
                yield path, True
            elif mode != GITLINK:
                yield path, not is_as_checked_out(path, blob, at) and not is_its_twin(path, at)
            elif has_own_commits("HEAD", at / path):  # Otherwise it only lags behind a switch of branch.
                yield path, True


def is_its_twin(path: str, at: Path) -> bool:
    """On a disk that ignores case, `README` and `readme` are one file, which can match only one of them."""
    if ask("config", "core.ignoreCase", at=at) != "true":
        return False
    entries = listed("ls-files", "-sz", "--", f":(icase,literal){path}", at=at)
    return len(entries) > 1 and any(is_as_checked_out(path, entry.split()[1], at) for entry in entries)


def changed_files() -> list[str]:
    return [str(at / path) for at in repositories() for path, real in differences(at) if real]


def untracked_files() -> list[str]:
    options = ("ls-files", "-oz", "--exclude-standard", f"--exclude-from={(OURS / 'not-work').absolute()}")
    return [str(at / path) for at in repositories() for path in listed(*options, at=at)]


def uncommitted() -> str:
    """What must be dealt with before the checkout can move, in words."""
    for at in repositories():
        folder = git_folder(at)
        for name, operation in OPERATIONS.items():
            if (folder / name).exists():
                return f"an unfinished {operation}" + f" in {at}" * (at != TOP)
    files = changed_files()
    return f"uncommitted changes to {', '.join(files[:5])}{' and more' * (len(files) > 5)}" if files else ""


def has_unpublished_work(name: str) -> bool:
    """Not if its commits change nothing, or upstream has the same files: those could never be published."""
    if not has_own_commits(name):
        return False
    fork = ask("merge-base", name, BASE) or BASE
    tree, *others = git("rev-parse", *(f"{each}^{{tree}}" for each in (name, fork, BASE))).split()
    return tree not in others


def keep(name: str, at: Path = TOP) -> None:
    """Give the Gee's commits a branch, before the name that holds them is moved."""
    if (commit := commit_of(name, at)) and has_own_commits(commit, at):
        git("update-ref", f"refs/heads/kept-{commit[:12]}", commit, at=at)


def store_odd_files_as_they_are() -> None:
    """Or each would show as changed, block every merge, and slip into the Gee's commits."""
    odd = {path for path, real in differences(TOP) if not real}
    # Git's status trusts a file's time, so it tells of these only if they were written this very second.
    expanded = ask("grep", "--cached", "-lzE", "-e", r"\$Id:[^$]*\$", "--", ":(attr:ident)")
    odd.update(expanded.split("\0")[:-1])
    converted = (":(attr:text)", ":(attr:eol=crlf)", ":(attr:eol=lf)")
    for facts, path in (
        entry.split("\t", 1) for entry in listed("ls-files", "-z", "--eol", "--", *converted)
    ):
        if facts.startswith(("i/crlf", "i/mixed")) and "text=auto" not in facts and "-text" not in facts:
            odd.add(path)
    if not odd:
        return
    with ATTRIBUTES.open("ab") as rules:
        for path in sorted(odd):
            rules.write(os.fsencode(json.dumps(pattern_for(path), ensure_ascii=False)) + AS_STORED)
    for path in odd:
        Path(path).unlink(missing_ok=True)
    git("checkout-index", "-fuz", "--stdin", stdin=b"".join(os.fsencode(path) + b"\0" for path in odd))


def forget_odd_files() -> None:
    if ATTRIBUTES.exists():
        lines = ATTRIBUTES.read_bytes().splitlines(keepends=True)
        ATTRIBUTES.write_bytes(b"".join(line for line in lines if not line.endswith(AS_STORED)))


# Moving


def park(paths: list[str]) -> None:
    if not paths:
        return
    batch = PARKED / str(time.time_ns())
    batch.mkdir(parents=True)
    (batch / "paths").write_text(json.dumps(paths))
    for number, path in enumerate(paths):
        os.rename(path, batch / str(number))


def unpark() -> list[str]:
    """Put the parked files back. Returns where those went whose place is now taken."""
    displaced = []
    for batch in sorted(PARKED.glob("*")):
        paths = []
        with suppress(FileNotFoundError, ValueError):  # Then the kill came before any file was parked.
            paths = json.loads((batch / "paths").read_text())
        for number, path in enumerate(paths):
            parked, aside = batch / str(number), SET_ASIDE / batch.name / path
            if os.path.lexists(parked) and not put_back(parked, Path(path)):
                aside.parent.mkdir(parents=True, exist_ok=True)
                displaced.append(str(parked.rename(aside)))
        shutil.rmtree(batch)
    return displaced


def put_back(parked: Path, place: Path) -> bool:
    with suppress(OSError):
        if any(folder.is_symlink() for folder in place.parents):
            return False
        if os.path.lexists(place) and not place.is_dir():
            return filecmp.cmp(parked, place, shallow=False)
        place.parent.mkdir(parents=True, exist_ok=True)
        parked.rename(place)
        return True
    return False


def clear() -> None:
    """Take all that is the Gee's out of the working tree, which has no uncommitted change."""
    if MOVING.exists():
        return
    for at in repositories():
        if not ask("symbolic-ref", "-q", "HEAD", at=at):
            keep("HEAD", at)
    park(untracked_files())
    MOVING.touch()


def release() -> Answer:
    """Give the working tree back to the Gee."""
    stale = list(update_submodules())
    store_odd_files_as_they_are()
    MOVING.unlink()
    return {"stale_submodules": stale[:MOST_NAMED], "displaced": unpark()[:MOST_NAMED]}


def make_room_for(branch: str) -> None:
    """Git cannot have both `a` and `a/b`."""
    others = git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()
    for other in others:
        if other.startswith(f"{branch}/") or branch.startswith(f"{other}/"):
            names = (f"kept-{other.replace('/', '-')}-{number}" for number in count(1))
            git("branch", "-m", other, next(name for name in names if name not in others))


def move(branch: str, commit: str) -> Answer:
    """With no `branch`, HEAD is detached."""
    cut_short = MOVING.exists()
    clear()
    if branch:
        make_room_for(branch)
        if run("merge-base", "--is-ancestor", f"refs/heads/{branch}", commit).returncode:
            keep(f"refs/heads/{branch}")
    for path in gitlinks():
        leaving = not ask("ls-tree", commit, "--", path).startswith(GITLINK)
        if leaving and Path(path, ".git").is_file():  # Its repository stays in .git/modules.
            shutil.rmtree(path)
    forget_odd_files()
    git("checkout", "-qf", *(("-B", branch) if branch else ("--detach",)), commit, "--")
    if cut_short:
        git("clean", "-qfd")
    if branch:
        ask("branch", "-q", "--set-upstream-to", f"refs/remotes/origin/{branch}")
    return release()


def recover() -> None:
    """From a kill. Nothing else runs in the sandbox yet, so every lock is stale."""
    for folder, inner, files in os.walk(".git"):
        inner[:] = [name for name in inner if Path(folder, name) != OURS]
        for name in files:
            if name.endswith(".lock") or name.startswith("tmp_pack_"):
                os.unlink(os.path.join(folder, name))
    adopt_modules(NEW_MODULES, Path(".git/modules"))
    shutil.rmtree(NEW_MODULES, ignore_errors=True)


def configure(mirror: str, url: str, not_work: str) -> None:
    """A submodule's relative URL starts from origin's, so that is an alias beside the real one."""
    url = url.rstrip("/")
    alias = f"{url}.mirror"
    settings = {
        "remote.origin.url": alias,
        "remote.origin.fetch": "+refs/heads/*:refs/remotes/origin/*",
        "remote.origin.pushurl": "/only-OpenPullRequest-can-push",
        f"url.{mirror}.insteadof": alias,
        f"url.{url}/.insteadof": f"{alias}/",
    }
    present = dict(entry.partition("\n")[::2] for entry in listed("config", "--local", "-lz"))
    for key, value in present.items():
        if value == alias and key not in settings:  # The home has moved.
            git("config", "--unset-all", key)
    for key, value in settings.items():
        if present.get(key) != value:
            git("config", "--replace-all", key, value)
    add_lines(Path(".git/info/exclude"), not_work.split())
    OURS.mkdir(exist_ok=True)
    (OURS / "not-work").write_text(not_work)


def fetch(mirror: str) -> None:
    options = ("fetch", "-q", "--no-recurse-submodules", "--no-tags", "--no-write-fetch-head")
    git(*options, "--prune", mirror, "+refs/heads/*:refs/remotes/origin/*")
    # Nothing is pruned here: a tag may be the Gee's, and a new mirror has forgotten what was published.
    ours = "+refs/gee/*:refs/gee/*"
    if run(*options, mirror, ours, "+refs/tags/*:refs/tags/*").returncode:
        git(*options, mirror, ours)


# The steps


def refresh(mirror: str, url: str, branch: str, not_work: str) -> Answer:
    """Move to the base, unless the checkout has uncommitted changes or commits that were never published."""
    if not os.listdir():
        git("init", "-q", "--template=", ".")
    if git("rev-parse", "--git-dir") != ".git":
        raise GitFailed("it is not a repository")
    recover()
    configure(mirror, url, not_work)
    local = f"refs/heads/{branch}" if branch else "HEAD"
    for name in {ask("symbolic-ref", "-q", "HEAD") or "HEAD", local}:
        if commit_of(name) and not has_own_commits(name):
            note_upstream(name, name)
    fetch(mirror)
    if not commit_of("HEAD") or not Path(".git/index").exists():  # No checkout was ever completed.
        git("read-tree", "--empty")
        clear()
    answer: Answer = {} if MOVING.exists() else {"displaced": unpark()[:MOST_NAMED]}
    if not (held := "" if MOVING.exists() else uncommitted()):
        own = next(filter(has_unpublished_work, ("HEAD", local)), None)
        held = "commits that were never published" if own else ""
        if own != "HEAD":
            answer = move(branch, commit_of(own or BASE))
        elif MOVING.exists():
            answer = move(ask("branch", "--show-current"), commit_of("HEAD"))
    behind = int(git("rev-list", "--count", f"HEAD..{BASE}"))
    return answer | {"held": held, "behind": behind, "untracked": untracked_files()[:MOST_NAMED]}


def switch(mirror: str, branch: str, new_files: list[str]) -> Answer:
    """Go to a branch that was pushed before. Commits that the Gee has added to it since are kept there."""
    local, remote = f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"
    fetch(mirror)
    fresh = sorted(set(new_files).intersection(untracked_files()))
    if held := uncommitted() or ", ".join(fresh[:MOST_NAMED]):
        return {} if ask("symbolic-ref", "-q", "HEAD") == local else {"held": held}
    target = commit_of(local if has_own_commits(local) else remote)
    return move(branch, target) if target else {"held": f"no branch origin/{branch}"}


def survey(written: list[str]) -> Answer:
    untracked = untracked_files()
    forgotten = sorted(set(written).intersection(untracked))
    return {"changed": (changed_files() + forgotten)[:MOST_NAMED], "untracked": untracked[:MOST_NAMED]}


def before_setup() -> Answer:
    """Setup replaces all but `.git`."""
    clear()
    for at in list(repositories()):
        if at != TOP and (at / ".git").is_dir():
            park([str(at)])
    return {}


def after_setup() -> Answer:
    """What setup left behind is not the Gee's work: it must neither be committed nor look unfinished."""
    recover()
    for at in repositories():
        run("update-index", "-q", "--refresh", at=at)  # Or every file would be written again.
        git("reset", "-q", "--hard", at=at)
        left = listed("ls-files", "-oz", "--exclude-standard", "--directory", at=at)
        add_lines(git_folder(at) / "info/exclude", list(map(pattern_for, left)))
    forget_odd_files()
    return release()


def resume() -> Answer:
    recover()
    return {}


def main(step: str, arguments: str) -> None:
    steps: list[Any] = [refresh, switch, survey, before_setup, after_setup, resume]
    try:
        answer = {each.__name__: each for each in steps}[step](**json.loads(arguments))
    except (GitFailed, OSError) as error:
        sys.exit(str(error))
    print(json.dumps(answer))
