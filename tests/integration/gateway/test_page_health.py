"""The page says when it cannot be trusted. Its clock is put forward, to save waiting for a poll."""

import re

import msgspec
import pytest
from playwright.sync_api import expect

from rts.casebase.opensearch import connect
from tests.faults.proxy import Proxy
from tests.gateway_client import serving
from tests.integration.gateway.browsing import expect_listed, tab, visit
from tests.verdicts import result

WARNING_SECONDS = 15


def start_clock(page):
    """Returns once every poll has had its answer."""
    page.clock.install()
    page.reload()
    expect(page.locator("#health")).to_have_text(re.compile("Up to date|on the way"))


def expect_warning(page, words):
    page.clock.run_for(3_000)
    expect(page.locator("#warning")).to_contain_text(words)
    expect(page.locator("#health")).to_have_text("Needs attention")


def test_a_dead_opensearch_is_named_and_the_page_recovers(browser, stack, opensearch_url, store, channel):
    store(result("A post.", channel=channel))
    with Proxy(opensearch_url) as proxy:
        settings = msgspec.structs.replace(stack.settings, opensearch_url=proxy.url)
        with serving(settings) as link, tab(browser, link) as page:
            visit(page, "posts", channel=channel)
            start_clock(page)
            expect_listed(page, 1)
            proxy.mode = "down"
            expect_warning(page, "cannot reach OpenSearch")
            page.reload()
            expect(page.locator("#posts .failed")).to_contain_text("OpenSearch")
            page.get_by_role("link", name="Operator").click()
            expect(page.locator("#operator .notice").first).to_contain_text("OpenSearch")
            expect(page.locator(".stages li", has_text="scorer")).to_contain_text("1 worker")
            page.go_back()
            expect(page.locator("#posts .failed")).to_contain_text("OpenSearch")
            proxy.mode = None
            page.clock.run_for(4_000)
            expect_listed(page, 1)
            expect(page.locator("#warning")).to_be_empty()


@pytest.mark.usefixtures("store")
def test_blocked_writes_are_named_while_nothing_is_published(page, opensearch_url):
    indices = connect(opensearch_url).indices
    start_clock(page)
    indices.put_settings(index="rts-archive", body={"index.blocks.write": True})
    try:
        expect_warning(page, "takes no new posts")
    finally:
        indices.put_settings(index="rts-archive", body={"index.blocks.write": None})


def test_a_stopped_archiver_is_named(browser, idle, archive, archiving):
    with serving(idle) as link, tab(browser, link) as page:
        with archiving(archive):
            page.get_by_role("link", name="Operator").click()
            expect(page.locator("#operator tbody")).to_contain_text("archiver")
            expect(page.locator("#operator")).not_to_contain_text("No archiver")
        page.go_back()
        expect(page.locator("#warning")).to_contain_text("No archiver is running")


@pytest.mark.parametrize("hanging", ["/v1/", "/v1/posts"])
def test_requests_that_hang_raise_a_warning_and_leave_no_blank_page(page, hanging):
    start_clock(page)
    page.route(re.compile(hanging), lambda _: None)
    page.locator("#tabs").get_by_role("link", name="Posts").click()
    for reloaded in (False, True):
        if reloaded:
            page.reload()
        expect(page.locator("#posts")).to_contain_text("Loading")
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + WARNING_SECONDS)
        expect(page.locator("#warning")).to_contain_text(re.compile("no answer|does not answer"))
        expect(page.locator("#health")).to_have_text("Needs attention")
