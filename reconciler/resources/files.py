"""A Gee's `files`: whatever else git puts in its folder."""

from base64 import b64decode, b64encode
from collections import Counter
from typing import Annotated, Any, Self

from pydantic import AfterValidator, ValidatorFunctionWrapHandler, WithJsonSchema, WrapValidator

from reconciler.resources.base import TEXT_FORMS, Model, include_schema
from reconciler.text import prose, shorten


class Blob(Model):
    """One file's content: text, whose line ends do not matter, or else exact bytes."""

    text: str | None = None
    base64: str | None = None
    executable: bool = False
    exact: str | None = None
    """In base64, the bytes of a text that is to be copied as it is, if `text` does not give them back."""

    @classmethod
    def of(cls, data: bytes, *, executable: bool = False, exactly: bool = False) -> Self:
        try:
            if b"\0" not in data and not data.startswith(b"%PDF"):
                blob = cls(text=prose(data.decode()), executable=executable)
                return (
                    blob.model_copy(update={"exact": b64encode(data).decode()})
                    if exactly and blob.data != data
                    else blob
                )
        except UnicodeDecodeError:
            pass
        return cls(base64=b64encode(data).decode(), executable=executable)

    @property
    def content(self) -> str | bytes:
        encoded = self.exact or self.base64
        return b64decode(encoded) if encoded is not None else self.text or ""

    @property
    def data(self) -> bytes:
        content = self.content
        return content if isinstance(content, bytes) else f"{content}\n".encode() if content else b""


def _inside_the_folder(path: str) -> str:
    steps = [step for step in path.split("/") if step not in ("", ".")]
    if not steps or path.startswith(("/", "~")) or ".." in steps or "\\" in path or not path.isprintable():
        raise ValueError(
            f"the path '{shorten(path, 60)}' does not stay inside the Gee's folder\n"
            "write a relative path with /, such as skills/review/SKILL.md"
        )
    if len(path) > 1024 or any(len(step.encode()) > 255 for step in steps):
        raise ValueError("this path is too long\nkeep each name under 256 bytes, and the path under 1,024")
    return "/".join(steps)


def _each_path_once(written: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    files = validate(written)
    if len(files) < len(written):
        path, _ = Counter(map(_inside_the_folder, written)).most_common(1)[0]
        raise ValueError(f"the path '{path}' has two owners, spelled differently\nkeep one")
    return files


# A folder's files by their path in it; a single file has the path "".
Attachment = Annotated[dict[str, Blob], WithJsonSchema({"anyOf": [*TEXT_FORMS, include_schema("dir")]})]
Files = Annotated[
    dict[Annotated[str, AfterValidator(_inside_the_folder)], Attachment], WrapValidator(_each_path_once)
]


def flatten(files: Files) -> dict[str, Blob]:
    return {
        f"{path}/{name}".removesuffix("/"): blob
        for path, blobs in files.items()
        for name, blob in blobs.items()
    }
