"""Pictures of every page of the console, with sixty Gees: `python -m benchmarks.screenshots [FOLDER]`.

With no folder, it only renews the one in the README.
"""

import os
import sys
import tempfile
from itertools import product
from pathlib import Path

from reconciler.server.app import create_app
from tests.server.test_access import routes
from tests.support.console import DESKTOP, PHONE, chromium, serving
from tests.support.daemons import DaemonProcess
from tests.support.model import ScriptedModel
from tests.support.project import REPOSITORY, Project
from tests.support.showcase import CART, live_through, pages
from tests.support.workspace import Upstream


def main(folder):
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model:
        project = Project(Path(scratch, "fleet"), Path(scratch, "home"))
        kept = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
        (Path(scratch) / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
        os.environ.clear()
        os.environ.update(kept, HOME=scratch, GEE_HOME=str(project.home), **model.env)
        os.chdir(project.root)
        things = live_through(project, model, Upstream(Path(scratch, "shop"), {"cart.py": CART}).url)
        project.gee("pause", "updater").expect()  # Its repositories are made up.
        project.commit()
        project.gee("sync", project.root, "--once").expect()
        with DaemonProcess(project) as daemon, serving(project) as served, chromium() as browser:
            daemon.says("revision")
            page = browser.new_context(viewport=DESKTOP).new_page()
            page.goto(served.console.sign_in_link)
            # In place of the account and the host that it was made on.
            page.evaluate("document.querySelector('.who span').textContent = 'you'")
            page.screenshot(path=REPOSITORY / "docs/console.png")
            for path in pages(routes(create_app(served.console)), things) if folder else ():
                assert page.goto(served.url + path).ok, path
                shoot(page, folder, path.strip("/").replace("/", "-") or "overview")


def shoot(page, folder, name):
    for (width, size), scheme in product({"desktop": DESKTOP, "phone": PHONE}.items(), ("light", "dark")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=folder / f"{name}-{width}-{scheme}.png", full_page=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else None)
