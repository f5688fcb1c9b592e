"""The image that an activation runs in, and the removal of those that no Gee has any more."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from reconciler.resources.images import ImageName
from reconciler.runtime.activation.disk import room
from reconciler.runtime.context.run import Run
from reconciler.runtime.host import Host
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.workspace.sandboxes import check_takes_images
from reconciler.sandbox.images.image import Image
from reconciler.sandbox.images.pulling import Pull
from reconciler.sandbox.images.store import ImageStore


class ImageProgress(Payload):
    kind = "image"


@contextmanager
def image_for(run: Run) -> Iterator[Image | None]:
    """After an event has narrowed the Gee, since its one repository may have an image of its own."""
    host, written = run.host, run.gee.spec.sandbox_image
    if written is None:
        yield None
        return
    check_takes_images(run.gee.spec, host.environ)

    def has_room(size: int) -> bool:
        left = room(host.home, host.environ)
        return not left._replace(free=left.free - size).is_low

    def report(progress: str) -> None:
        run.trail.record(ImageProgress(), progress)

    pull = Pull(ImageName.parse(written), host.environ, run.control.check, report, has_room)
    with ExitStack() as using:
        # Nothing is kept of a pull that is cut off, so one that outlasts the time limit would never finish.
        with run.control.clock_stopped():
            image = using.enter_context(ImageStore(host.home).use(pull))
        yield image


def remove_unused_images(host: Host) -> None:
    def wanted() -> Iterator[str]:
        for gee in host.fleet().gees.values():
            yield from gee.spec.images

    ImageStore(host.home).remove_all_but(wanted())
