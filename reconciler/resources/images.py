"""The name of a container image, which must be pinned by its digest."""

import re
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from reconciler.resources.base import Phrase

_EXAMPLE = "docker.io/library/node@sha256:DIGEST"
_REGISTRY = re.compile(r"(localhost|[a-z0-9][a-z0-9-]*(\.[a-z0-9-]+)+|\[[0-9a-f:]+\])(:\d+)?|[a-z0-9-]+:\d+")
_STEP = r"[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*"
_NAME = re.compile(rf"({_STEP}(?:/{_STEP})*)(?::\w[\w.-]{{0,127}})?", re.ASCII)


class ImageName(NamedTuple):
    registry: str
    name: str
    digest: str

    @classmethod
    def parse(cls, written: str) -> "ImageName":
        """A tag may stand before the digest, for people and for bots that update it. It is not used."""
        tagged, _, digest = written.partition("@")
        registry, slash, rest = tagged.partition("/")
        has_registry = bool(slash and _REGISTRY.fullmatch(registry.lower()))
        name = _NAME.fullmatch(rest if has_registry else tagged)
        if not name or len(written) > 500 or "/" in digest:
            raise ValueError(f"this is not an image's name\nwrite one like {_EXAMPLE}, with no login in it")
        whole = tagged if has_registry else f"docker.io/{'' if slash else 'library/'}{tagged}"
        if not digest:
            raise ValueError(
                "this image has no digest, so it could change without a review\n"
                f"write {whole}@DIGEST, where DIGEST is what this prints: "
                f"skopeo inspect --no-tags --format '{{{{.Digest}}}}' docker://{whole}"
            )
        if not re.fullmatch("sha256:[0-9a-f]{64}", digest):
            raise ValueError("this is not a whole digest\nwrite sha256: and 64 lower-case hexadecimal digits")
        if not has_registry:
            raise ValueError(f"this image names no registry\nfor Docker Hub, write {whole}@{digest}")
        return cls(registry.lower(), name[1], digest)

    def __str__(self) -> str:
        """Short enough for a message."""
        return f"{self.registry}/{self.name}@{self.digest[:19]}"


def _pinned(written: str) -> str:
    ImageName.parse(written)
    return written


PinnedImage = Annotated[Phrase, AfterValidator(_pinned)]
