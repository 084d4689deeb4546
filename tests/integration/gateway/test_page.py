"""Finding the posts behind a figure."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from rts.records import with_title
from tests.gateway_client import link_of
from tests.integration.gateway.browsing import (
    MARKUP,
    choose,
    expect_listed,
    field,
    paste_in,
    tab,
    tab_to,
    type_in,
    visit,
)
from tests.servers import wait_for
from tests.verdicts import result


@pytest.fixture
def brand(channel):
    return f"Acme, Inc. {channel}"


@pytest.fixture
def bad_day(store, channel, brand):
    """A brand's 21 and 22 December. The posts that fault it are happy as a whole, and the reverse."""

    def posts(count, text, toward, day, site):
        whole = "positive" if toward == "negative" else "negative"
        fields = {"brands": {brand: toward}, "channel": channel, "url": f"https://{site}.example/"}
        return [result(text, whole, f"2026-12-{day}", **fields) for _ in range(count)]

    store(
        *posts(4, "Rotten hotel, but a kind [+crew].", "positive", 21, "a"),
        *posts(1, "Lovely holiday, but a broken [-seat].", "negative", 21, "a"),
        *posts(2, "Rotten hotel, but a kind [+crew].", "positive", 22, "b"),
        *posts(6, "Lovely holiday, but they lost my [-luggage].", "negative", 22, "b"),
        result("Nothing about any brand.", "neutral", "2026-12-22", channel=channel),
    )


def test_every_match_is_listed_however_much_is_published_elsewhere(page, store, channel):
    store(*(result(f"Post {n}", channel=channel) for n in range(94)))
    visit(page, "posts", channel=channel)
    expect_listed(page, 94)
    texts = page.locator("#posts a.text")
    first = texts.all_text_contents()

    page.get_by_role("button", name="Pause").click()
    store(*(result("Elsewhere", channel=f"{channel}-2") for _ in range(400)))
    store(result("The newest", channel=channel))
    with page.expect_response(re.compile("/v1/archive")):
        pass
    expect_listed(page, 94)
    page.get_by_role("button", name="Resume").click()
    expect_listed(page, 95)
    expect(texts).to_have_text(["The newest", *first[:49]])

    page.locator("#tabs").get_by_role("link", name="Breakdown").click()
    page.go_back()
    expect(texts).to_have_text(["The newest", *first[:49]])

    page.get_by_role("link", name="Next page").click()
    expect(page.locator("#posts .pages")).to_contain_text("51\N{EN DASH}95 of 95")
    assert sorted(first[:49] + texts.all_text_contents()) == sorted(f"Post {n}" for n in range(94))

    texts.last.click()
    expect(page.locator("#post blockquote")).to_be_visible()
    page.go_back()
    expect(texts.last).to_be_focused()
    expect(texts.last).to_be_in_viewport()


@pytest.mark.usefixtures("bad_day")
def test_the_filters_live_in_the_address_and_a_label_is_toward_the_brand(
    browser, page, stack, channel, brand
):
    visit(page, "posts", channel=channel, target=brand)
    expect_listed(page, 13)
    tab_to(page, field(page, "Label"))
    page.keyboard.type("Neg")
    expect(page.locator("#posts a.text")).to_contain_text(["Lovely holiday"] * 7)
    type_in(page, "Site", "b.example\n")
    expect_listed(page, 6)
    assert "token" not in page.url

    with tab(browser, page.url) as colleague:
        paste_in(colleague, "Token", "wrong")
        colleague.keyboard.press("Enter")
        expect(colleague.get_by_text("That token was refused")).to_be_visible()
        paste_in(colleague, "Token", link_of(stack))
        colleague.keyboard.press("Enter")
        expect_listed(colleague, 6)
        expect(field(colleague, "Brand")).to_have_value(brand)
    second_tab = page.context.new_page()
    second_tab.goto(page.url)
    expect_listed(second_tab, 6)
    second_tab.close()

    page.go_back()
    expect_listed(page, 7)
    expect(field(page, "Site")).to_have_value("")
    choose(page, "Dates", "Custom")
    tab_to(page, field(page, "To"))
    page.keyboard.type("12212026")
    expect_listed(page, 1)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download report").click()
    report = Path(download.value.path()).read_text()
    assert brand in report and "seat" in report and "luggage" not in report


@pytest.mark.usefixtures("bad_day")
def test_every_bar_and_figure_opens_as_many_posts_as_it_counts(page, http, channel):
    visit(page, "overview", channel=channel)
    page.locator(".brand .theme", has_text="luggage").click()
    expect(page.locator("#posts a.text b")).to_have_text(["luggage"] * 6)
    page.go_back()
    page.locator(".brand").get_by_label("22 Dec 2026: 6 negative posts").click()
    expect_listed(page, 6)

    # The other links are followed as the list would, which is far quicker than clicking each.
    for view, drawn in (("overview", ".brand"), ("breakdown", ".ranking")):
        visit(page, view, channel=channel)
        expect(page.locator(drawn)).to_be_visible()
        links = page.locator(f"#{view} :is(a.figure, .plot a, a.theme, .split a)").evaluate_all(
            "links => links.map(a => [a.hash.slice(1), a.ariaLabel || a.title || a.innerText])"
        )
        assert len(links) >= 10
        for query, words in links:
            shown = int(re.findall(r"\d+", words)[-1])
            assert http.get(f"/v1/posts?{query}&limit=1").json()["total"] == shown, (query, words)


@pytest.mark.usefixtures("bad_day")
@pytest.mark.parametrize("zone", ["America/New_York", "Pacific/Auckland"])
def test_the_chart_is_read_by_keyboard_and_keeps_a_date_on_its_day(browser, stack, store, channel, zone):
    store(result("One old post.", "neutral", "2009-03-01", channel=channel))
    with tab(browser, link_of(stack), timezone_id=zone) as page:
        visit(page, "overview", channel=channel)
        chart, focused = page.locator(".headline .chart"), page.locator(":focus")
        expect(chart.locator(".dates span")).to_have_text(["21 Dec", "22 Dec"])
        expect(chart.locator(".scale span")).to_have_text(["0", "5", "10"])
        tab_to(page, chart.get_by_label("22 Dec 2026: 9 posts"))
        page.keyboard.press("ArrowUp")
        expect(focused).to_have_accessible_name("22 Dec 2026: 2 negative posts")
        page.keyboard.press("ArrowLeft")
        expect(focused).to_have_accessible_name("21 Dec 2026: 4 negative posts")
        expect(chart.locator(".readout")).to_contain_text("21 Dec 2026")
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
        expect(page.locator("#posts time")).to_have_text(["22 Dec 2026"] * 2)

        choose(page, "Time zone", zone[:3])
        expect(page).to_have_url(re.compile("timezone"))
        expect(page.locator("#posts .panel:not([aria-busy]) time")).to_have_text(["22 Dec 2026"] * 2)


@pytest.mark.usefixtures("bad_day")
@pytest.mark.parametrize("interval", ["", "day"])
def test_what_the_chart_leaves_out_is_a_link(page, store, channel, interval):
    store(
        *(result("An old page.", "neutral", f"{year}-03-01", channel=channel) for year in (2009, 2015)),
        result("", "unsupported", "2026-12-22", channel=channel),
    )
    visit(page, "overview", channel=channel, interval=interval)
    for chart in (".headline", ".brand"):
        expect(page.locator(f"{chart} .column")).to_have_count(2)
    for note, total in (("Older than the chart", 2), ("Not scored", 1)):
        page.locator(".notes li", has_text=note).get_by_role("link").click()
        expect_listed(page, total)
        page.go_back()


def test_posts_are_filtered_by_language_and_marked_in_any_script(page, store, channel):
    posts = {
        "Arabic": ("ar", "\U0001f621 الخدمة سيئة، وضاعت [-الحقيبة]!", "الحقيبة", "rtl"),
        "Japanese": ("ja", "\U00020bb7野家の後で乗った。[-座席]が狭い。", "座席", "ltr"),
    }
    store(*(result(text, channel=channel, language=code) for code, text, *_ in posts.values()))
    for name, (code, _, word, direction) in posts.items():
        visit(page, "posts", channel=channel)
        expect_listed(page, 2)
        choose(page, "Language", name)
        expect_listed(page, 1)
        type_in(page, "Words", f"{word}\n")
        quoted = page.locator(f"#posts a.text[lang={code}]")
        expect(quoted.locator("b")).to_have_text(word)
        expect(quoted).to_have_css("direction", direction)
        quoted.click()
        expect(page.locator(f"#post blockquote[lang={code}]")).to_have_css("direction", direction)


def test_sites_are_sorted_for_one_brand_and_none_is_cut(page, store, channel, brand):
    def posts(count, site, label, name):
        fields = {"brands": {name: label}, "channel": channel, "url": f"https://{site}.example/"}
        return [result("A post.", "neutral", **fields) for _ in range(count)]

    store(
        *(post for n in range(60) for post in posts(4, f"busy{n}", "positive", brand)),
        *posts(3, "angry", "negative", brand),
        *posts(9, "angrier", "negative", "Another brand"),
    )
    visit(page, "breakdown", channel=channel, target=brand)
    names = page.locator("#breakdown tbody th")
    expect(page.locator("#breakdown h2")).to_have_text("61 sites")
    page.get_by_role("link", name="Next page").click()
    expect(names).to_have_count(11)
    expect(names.last).to_have_text("angry.example")
    choose(page, "Order", "Most n")
    expect(names.first).to_have_text("angry.example")
    type_in(page, "Name contains", "angr\n")
    expect(names).to_have_text(["angry.example"])
    names.get_by_role("link").click()
    expect_listed(page, 3)


def test_a_phrase_comes_first_and_is_judged_as_a_target(page, http, channel):
    texts = [
        "The battery life is poor. I love everything else",
        "The battery life is terrible. Otherwise a great phone",
        "Wonderful room, great service.",
        "The room service was good.",
    ]
    http.post("/v1/documents", json=[{"text": text, "channel": channel} for text in texts])
    wait_for(lambda: http.get("/v1/posts", params={"channel": channel}).json().get("total") == 4)
    visit(page, "search", channel=channel)
    type_in(page, "Subject", "battery life\n")
    expect(page.locator("#search .negative .text b")).to_have_text(["battery life"] * 2)
    expect(page.locator("#search .positive .text")).to_have_count(0)
    type_in(page, "Subject", "room service\n")
    expect(page.locator("#search .positive .text").first).to_have_text(texts[3])
    page.locator("#search .positive .text").first.click()
    expect(page.locator("#post blockquote")).to_have_text(texts[3])


def test_a_document_has_its_own_view_with_the_passage_in_sight_and_stays_text(page, store, channel):
    name, passage = f"Acme{MARKUP}", f"The zipper {MARKUP} broke."
    text = "\U0001f4e6 A plain \U0001d4d0 sentence. " * 400 + passage + " Another sentence." * 400
    titled, fields = with_title(MARKUP, text), {"channel": channel, "brands": {name: "negative"}}
    store(
        result(titled, published="2026-12-22", title=MARKUP, url="https://www.a.example/1", **fields),
        result("A post.", published="2026-12-01", url="javascript:window.ran=1", **fields),
    )
    page.set_viewport_size({"width": 340, "height": 700})
    visit(page, "posts", channel=channel)
    expect_listed(page, 2)
    assert page.locator("a[href^=javascript]").count() == 0
    type_in(page, "Words", "zipper\n")
    expect(page.locator("#posts a.text b")).to_have_text("zipper")
    page.locator("#posts a.text").click()
    expect(page.locator("#post .passage")).to_be_visible()
    page.reload()

    article = page.locator("#post article")
    expect(article.locator("blockquote")).to_have_text(text)
    for part, words in ((".passage", passage), ("h2", MARKUP), ("time", "22 Dec 2026"), ("a", "a.example")):
        expect(article.locator(part)).to_have_text(re.compile(f"^{re.escape(words)}"))
        expect(article.locator(part)).to_be_in_viewport()
    for view, drawn in (("overview", ".brand"), ("breakdown", ".ranking"), ("posts", ".posts")):
        visit(page, view, channel=channel)
        expect(page.locator(drawn)).to_be_visible()
        assert page.locator("#injected").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
