"""What a repository says to agents: its guidance and its skills.

All is read from the mirror at BASE, and never from a checkout, which may be at a pull request's head.
Git follows a link only within the repository.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import NamedTuple

from reconciler.resources.front_matter import front_matter
from reconciler.runtime.workspace.mirror import BASE, Mirror
from reconciler.text import prose

GUIDANCE_FILES = (".gee/gee.md", "AGENTS.md", "CLAUDE.md")
OWN_SKILLS = ".gee/skills"
SKILL_FOLDERS = (OWN_SKILLS, ".claude/skills", ".agents/skills")
SKILL_FILE = "SKILL.md"
LARGEST_FILE = 64 * 1024
MOST_SKILLS, _MOST_IMPORTS = 100, 20
_LINK = "120000"
# A code block is matched too, so that an example in one is passed over.
_IMPORT = re.compile(r"^```(?s:.*?)^```|^@(\S+\.md)[ \t]*$", re.MULTILINE)


class _Object(NamedTuple):
    id: str
    kind: str
    size: int


class CommittedSkill(NamedTuple):
    folder: str
    """From the top of the repository."""
    objects: dict[str, str]
    """Git's id of each file, by its path in the folder."""
    instructions: str


def _look_up(mirror: Mirror, paths: Iterable[str], kind: str) -> dict[str, _Object]:
    """Those of the paths that lead to a `blob`, or to a `tree`, in the order given."""
    wanted, found = [path for path in paths if path.isprintable()], {}
    if not (wanted and mirror.path.is_dir()):
        return {}
    asked = "".join(f"{BASE}:{path}\n" for path in wanted).encode()
    answer = mirror.git("cat-file", "--batch-check", "--follow-symlinks", stdin=asked, check=False)
    lines = BytesIO(answer.stdout)
    for path in wanted:
        match lines.readline().decode(errors="replace").split():
            case ["symlink" | "dangling" | "loop" | "notdir", size]:
                lines.read(int(size) + 1)
            case [name, its_kind, size] if its_kind == kind and size.isdigit():
                found[path] = _Object(name, kind, int(size))
    return found


def _text(mirror: Mirror, object_id: str) -> str:
    data = mirror.git("cat-file", "blob", object_id).stdout
    return prose(data[: LARGEST_FILE + 1].decode(errors="replace"))


def guidance_of(mirror: Mirror) -> str:
    """The first file that the repository has, so an empty `.gee/gee.md` switches the others off."""
    for path, blob in _look_up(mirror, GUIDANCE_FILES, "blob").items():
        text = _with_imports(mirror, path, blob, {blob.id})
        if blob.size <= LARGEST_FILE and len(text.encode()) <= LARGEST_FILE:
            return text
        return text.encode()[:LARGEST_FILE].decode(errors="ignore") + "\n[cut: the file is over 64 KiB]"
    return ""


def _with_imports(mirror: Mirror, path: str, blob: _Object, seen: set[str]) -> str:
    """As in CLAUDE.md, a line `@docs/style.md` stands for that file."""

    def imported(line: re.Match[str]) -> str:
        if not line[1] or len(seen) > _MOST_IMPORTS:
            return line[0]
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), line[1]))
        other = None if target.startswith(("/", "../")) else _look_up(mirror, [target], "blob").get(target)
        if other is None or other.id in seen:
            seen.add(target)  # One that fails counts too.
            return line[0]
        seen.add(other.id)
        return _with_imports(mirror, target, other, seen)

    return _IMPORT.sub(imported, _text(mirror, blob.id))


def _files_in(mirror: Mirror, folder: str, tree: _Object, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each path below the folder, with its object. A skill is often a link to a folder elsewhere."""
    listed = mirror.git("ls-tree", "-r", "-z", "--long", tree.id).text
    links = []
    for mode, name, size, path in re.findall(r"(\d+) blob (\w+) +(\d+)\t([^\0]+)", listed):
        if mode == _LINK:
            links.append(f"{folder}/{path}")
        elif int(size) <= LARGEST_FILE:
            yield f"{folder}/{path}", name
    for path, blob in _look_up(mirror, links, "blob").items():
        if blob.size <= LARGEST_FILE:
            yield path, blob.id
    for path, inner in _look_up(mirror, [] if depth else links[:MOST_SKILLS], "tree").items():
        yield from _files_in(mirror, path, inner, depth + 1)


def skills_in(mirror: Mirror) -> dict[str, CommittedSkill]:
    """Where two folders have a skill of one name, the first wins."""
    found: dict[str, CommittedSkill] = {}
    for folder, tree in _look_up(mirror, SKILL_FOLDERS, "tree").items():
        files: dict[str, dict[str, str]] = {}
        for path, name in _files_in(mirror, folder, tree):
            skill, _, inner = path.removeprefix(f"{folder}/").partition("/")
            files.setdefault(skill, {})[inner] = name
        new = sorted(skill for skill in files if SKILL_FILE in files[skill] and skill not in found)
        for skill in new[: MOST_SKILLS - len(found)]:
            text = _text(mirror, files[skill][SKILL_FILE])
            found[skill] = CommittedSkill(f"{folder}/{skill}", files[skill], text)
    return {name: skill for name, skill in found.items() if not _is_for_people(skill)}


def _is_for_people(skill: CommittedSkill) -> bool:
    """In Claude Code, only a person may start such a skill. It is how one that deploys is marked."""
    marked = front_matter(skill.instructions).names("disable-model-invocation") or [""]
    return marked[0].lower() in ("true", "yes", "on", "1") and not skill.folder.startswith(OWN_SKILLS)
