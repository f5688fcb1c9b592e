"""Every page passes axe-core, in both colour schemes, and can be read on a narrow phone."""

from axe_playwright_python.sync_playwright import Axe

from reconciler.server.app import create_app
from tests.server.test_access import routes
from tests.support.console import DESKTOP, chromium
from tests.support.showcase import CART, live_through, pages

NARROW = {"width": 320, "height": 640}
# The rules that a width or a colour scheme can break. Running the others again would only take time.
ON_A_PHONE = {
    "runOnly": ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]
}
BREACHES = """async options => (await axe.run({...options, resultTypes: ["violations"]})).violations.map(
    found => `${found.id}: ${found.nodes.slice(0, 2).map(node => node.html.slice(0, 150))}`)"""
LAYOUT = """() => ({
    menu_rows: new Set([...document.querySelectorAll(".side nav a")].map(link => link.offsetTop)).size,
    fits: document.documentElement.scrollWidth <= innerWidth,
    hidden_cells: [...document.querySelectorAll("td, td *")].filter(
        part => part.textContent.trim() && getComputedStyle(part).display == "none").length,
})"""


def test_every_page(project, model, served, upstream):
    upstream.commit({"cart.py": CART})
    things = live_through(project, model, upstream.url)
    paths = pages(routes(create_app(served.console)), things)
    assert len(paths) > 35 and {"/outcomes", "/gees/triager/edit", f"/tests/{things['tests'][0]}"} < set(
        paths
    )
    found = {}
    with chromium() as browser:
        page = browser.new_context().new_page()
        page.add_init_script(Axe().axe_script)

        def check(path, *, has_menu=True):
            page.set_viewport_size(DESKTOP)
            page.emulate_media(color_scheme="light")
            status = page.goto(served.url + path).status
            breaches = page.evaluate(BREACHES, {})
            page.set_viewport_size(NARROW)
            page.emulate_media(color_scheme="dark")
            breaches += page.evaluate(BREACHES, ON_A_PHONE)
            if (layout := page.evaluate(LAYOUT)) != {"menu_rows": has_menu, "fits": True, "hidden_cells": 0}:
                breaches.append(str(layout))
            if breaches:
                found[path] = breaches
            return status

        assert check("/signed-out", has_menu=False) == 401
        page.goto(served.console.sign_in_link)
        assert check("/no-such-page") == 404
        assert {path: status for path in paths if (status := check(path)) != 200} == {}, found
        assert not found, "\n".join(f"{path}: {breach}" for path in found for breach in found[path])

        page.evaluate("document.querySelector('main').append(document.createElement('button'))")
        assert page.evaluate(BREACHES, {})[0].startswith("button-name"), "the check cannot fail"
