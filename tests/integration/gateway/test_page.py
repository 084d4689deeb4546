import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.gateway_client import link_of
from tests.servers import wait_for

MARKUP = '<img src=x onerror="window.ran=1"><b id="injected">'


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.getenv("CI") else pytest.skip)("there is no chromium on PATH")
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, stack):
    """Fails its test on a script error, a breach of the page's policy, or a request to another host."""
    home, faults = link_of(stack).partition("#")[0], []
    with browser.new_context(base_url=home, permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.set_default_timeout(90_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Failed to load resource" in said.text or faults.append(said.text))
        page.on(
            "request",
            lambda sent: (sent.url.startswith(home) and "token" not in sent.url) or faults.append(sent),
        )
        yield page
    assert faults == []


def type_in(page, label, text):
    """Replace a field's text key by key. `fill` sends no keys, so it passes where a person would be stuck."""
    page.get_by_label(label, exact=True).click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type(text)


def paste_in(page, label, text):
    page.get_by_label(label, exact=True).click()
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.press("ControlOrMeta+V")


def test_a_text_is_typed_corrected_and_scored_with_the_keyboard_alone(page, stack):
    page.goto(link_of(stack))
    box = page.get_by_label("Text", exact=True)
    expect(page.locator("#health")).to_be_visible()
    for _ in ("the link to the API", "the health link", "the box"):
        page.keyboard.press("Tab")
    expect(box).to_be_focused()
    page.keyboard.type("The Quillo is wonderful.\nI love itt")
    page.keyboard.press("Backspace")
    page.keyboard.press("ControlOrMeta+Enter")
    expect(box).to_have_value("The Quillo is wonderful.\nI love it")
    expect(page.locator("#verdict .label")).to_have_text("positive")
    page.keyboard.press("Tab")
    page.keyboard.type("Quillo\n")
    expect(page.locator("#verdict .tag")).to_contain_text("Quillo positive")
    page.keyboard.press("Shift+Tab")
    expect(box).to_be_focused()


def test_tab_reaches_every_field_and_each_takes_keys(page, stack):
    page.goto(link_of(stack))
    page.get_by_label("Text", exact=True).click()
    fields = page.locator("main input, main textarea").all()
    for field in fields:
        for _ in range(200):  # The feed's documents lie between some of them.
            if field.evaluate("field => field === document.activeElement"):
                break
            page.keyboard.press("Tab")
        page.keyboard.type("a.#")
    assert [field.input_value() for field in fields] == ["a.#"] * 5


def test_the_page_asks_for_its_token_and_scores_a_pasted_text(page, stack, http):
    reply = page.goto("/#token=wrong")
    assert "default-src 'none'" in reply.headers["content-security-policy"]
    expect(page.locator("#gate")).to_contain_text("refused")
    paste_in(page, "Token", link_of(stack))
    page.keyboard.press("Enter")

    text = f"\U0001f4e6\U0001f4e6 The \U0001d4d0 Quillo {MARKUP} is terrible, an awful waste of money."
    paste_in(page, "Text", text)
    type_in(page, "Targets", "Quillo, Norvane")
    page.get_by_role("button", name="Score").click()
    expect(page.locator("#verdict .label")).to_have_text("negative")
    expect(page.locator("#verdict blockquote")).to_have_text(text)
    expect(page.locator("#verdict blockquote b")).to_have_text(["Quillo"])
    expect(page.locator("#verdict .tag").last).to_have_text("Norvane not mentioned")
    result = http.post("/v1/score", json={"text": text, "targets": ["Quillo", "Norvane"]}).json()
    assert result["terms"][0]["term"] in page.locator("#verdict mark.negative").all_text_contents()
    expect(page.locator(".cases .text")).to_have_text([case["excerpt"] for case in result["cases"]])

    with page.expect_response(re.compile("/v1/score")) as reply:
        page.get_by_label("Profile").select_option("fast")
    assert reply.value.json()["profile"] == "fast"
    page.get_by_label("Profile").select_option("paper")
    expect(page.locator("#verdict dl")).not_to_contain_text("Intensity")
    type_in(page, "Text", "...")
    page.get_by_role("button", name="Score").click()
    expect(page.locator("#verdict .label")).to_have_text("unsupported")


@pytest.mark.parametrize(
    ("profile", "encoder", "parts"),
    [
        ("rts", -1.25, ["other terms", "encoder", "cases", "bias"]),
        ("fast", 0, ["other terms", "cases", "bias"]),
    ],
)
def test_the_evidence_shows_the_encoder_only_where_it_counted(page, stack, http, profile, encoder, parts):
    """The reply is altered, so that the page is tested whichever texts the encoder is asked about."""
    result = http.post("/v1/score", json={"text": "The Quillo is awful.", "targets": ["Norvane"]}).json()
    result["profile"], result["evidence"]["encoder"], result["targets"][0]["label"] = (
        profile,
        encoder,
        "absent",
    )
    page.route(re.compile("/v1/score"), lambda route: route.fulfill(json=result))
    page.goto(link_of(stack))
    type_in(page, "Text", "The Quillo is awful.")
    with page.expect_request(re.compile("/v1/score")) as sent:
        page.get_by_label("Profile").select_option(profile)
    assert sent.value.post_data_json["profile"] == profile
    expect(page.locator(".evidence i")).to_have_text(parts)
    expect(page.locator(".evidence li.negative", has_text="encoder−1.25")).to_have_count(int(bool(encoder)))
    expect(page.locator("#verdict .tag.absent")).to_have_text("Norvane not mentioned")


def test_the_feed_search_chart_and_pipeline_show_documents_as_text(page, stack, http, channel):
    subject, name = channel.replace("-", "x"), f"Acme{MARKUP}"
    page.goto(link_of(stack))
    type_in(page, "Topic pattern", f"{channel}.#")
    page.keyboard.press("Enter")
    assert "token" not in page.url
    good = {"text": f"The {subject} is excellent, I love it. {name}", "url": "https://www.a.example/1"}
    bad = {
        "text": f"The {subject} is terrible and awful. {name}",
        "url": "javascript:window.ran=1",
        "id": MARKUP,
    }
    http.post("/v1/documents", json=[each | {"channel": channel, "targets": [name]} for each in (good, bad)])
    expect(page.locator("#feed li .text")).to_have_text([bad["text"], good["text"]])
    assert [a.get_attribute("href") for a in page.locator("#feed a").all()] == [good["url"]]
    page.locator("#feed li .text").last.click()
    expect(page.locator("#verdict blockquote")).to_have_text(good["text"])

    wait_for(lambda: http.get("/v1/search", params={"q": subject}).json().get("matches") == 2)
    type_in(page, "Subject", subject)
    page.keyboard.press("Enter")
    expect(page.locator("#sides .positive .text")).to_contain_text("excellent")
    expect(page.locator("#sides .negative .text b")).to_have_text(subject)
    page.locator("#sides .negative .text").click()
    expect(page.locator("#verdict blockquote")).to_have_text(bad["text"])

    page.get_by_role("button", name="Site", exact=True).click()
    busiest = http.get("/v1/trends", params={"by": "site"}).json()["series"][0]["name"]
    expect(page.locator(".series bdi").nth(1)).to_have_text(busiest)
    expect(page.locator("#stages li", has_text="scorer")).to_contain_text("1 worker")
    expect(page.locator("#stages .tags")).to_contain_text("archiver")
    assert page.locator("#injected, main img, a[href^=javascript]").count() == 0

    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    type_in(page, "Topic pattern", "negative")
    page.keyboard.press("Enter")
    expect(page.locator("#feed-note")).to_contain_text("can match no topic")


def test_the_docs_list_every_route(page, http):
    paths = http.get("/openapi.json").json()["paths"]
    page.goto("/docs")
    expect(page.locator("h3 code")).to_have_count(sum(map(len, paths.values())))
    expect(page.locator("#Result")).to_contain_text("intensity")
