"""Using the page as a person does. `fill` sends no keys, so it would pass where a person is stuck."""

import contextlib
from urllib.parse import urlencode

from playwright.sync_api import expect

MARKUP = '<img src=x onerror="window.ran=1"><b id="injected">'
PATIENCE = 90_000


@contextlib.contextmanager
def tab(browser, link, **options):
    """Fails its test on a script error, a breach of the page's policy, or a request to another host."""
    home, faults = link.partition("#")[0], []
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(base_url=home, permissions=permissions, **options) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Failed to load resource" in said.text or faults.append(said.text))
        page.on(
            "request",
            lambda sent: (sent.url.startswith(home) and "token" not in sent.url) or faults.append(sent),
        )
        page.goto(link)
        yield page
        assert page.locator("#injected, main img, a[href^=javascript]").count() == 0
    assert faults == []


def visit(page, view, **parameters):
    page.goto("/#" + urlencode({"view": view, **parameters}))


def field(page, label):
    """The visible field whose label starts so."""
    labelled = f"label:has-text('{label}') > :is(input, select, textarea)"
    return page.locator(f"{labelled}, :is(input, select)[aria-label='{label}']").filter(visible=True)


def type_in(page, label, text):
    field(page, label).click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type(text)


def paste_in(page, label, text):
    field(page, label).click()
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.press("ControlOrMeta+V")


def tab_to(page, wanted):
    expect(wanted).to_be_visible()
    for _ in range(60):
        if wanted.evaluate("wanted => wanted === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {wanted}")


def expect_listed(page, total):
    expect(page.locator("#posts .total")).to_have_text(f"{total} post{'s' * (total != 1)}")
