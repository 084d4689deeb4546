"""Using the page as a person does. `fill` sends no keys, so it would pass where a person is stuck."""

import contextlib
import re
from urllib.parse import urlencode

from playwright.sync_api import expect

MARKUP = '<img src=x onerror="window.ran=1"><b id="injected">'
PATIENCE = 90_000


@contextlib.contextmanager
def tab(browser, link, **options):
    """Fails on a script error, a breach of the page's policy, another host, or a URL with the token."""
    home, token, faults = link.partition("#")[0], link.partition("#token=")[2], []

    def check(request):
        if not request.url.startswith(home) or (token and token in request.url):
            faults.append(request.url)

    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(base_url=home, permissions=permissions, **options) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Failed to load resource" in said.text or faults.append(said.text))
        page.on("request", check)
        page.goto(link)
        yield page
        assert page.locator("#injected, main img, a[href^=javascript]").count() == 0
    assert faults == [], faults


def visit(page, view, **parameters):
    page.goto("/#" + urlencode({"view": view, **parameters}))


def field(page, label):
    """The visible field whose label starts with these words."""
    words = re.compile(rf"^\s*{label}(,|\s|$)")
    inside = page.locator("label", has_text=words).locator(":is(input, select, textarea)")
    return inside.or_(page.locator(f":is(input, select)[aria-label='{label}']")).filter(visible=True)


def choose(page, label, words):
    """Pick from a list by typing the start of a choice."""
    expect(field(page, label).locator("option", has_text=words).first).to_be_attached()
    field(page, label).focus()
    page.keyboard.type(words)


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
