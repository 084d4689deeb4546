import json

import pytest

from rts.readers import page
from rts.readers.page import main_text

REVIEW = "The tent leaked on its first night, and two poles bent in a light wind."
COOKIES = (
    "We use cookies to bring you a wonderful, tailored visit, and to show you offers that you will love. " * 4
)
REPLIES = "".join(f"<div><b>Guest {n}</b><p>Mine has been superb in many a storm.</p></div>" for n in "123")


def html(body, title="A tent", data=None):
    script = f'<script type="application/ld+json">{json.dumps(data)}</script>' if data else ""
    menu = '<nav><a href="/">Start</a></nav><footer>Since 1999</footer>'
    return f"<html><head><title>{title}</title>{script}</head><body>{menu}{body}</html>"


def text_of(*arguments, **options):
    return main_text(html(*arguments, **options))[1].removeprefix("A tent\n")


@pytest.mark.parametrize("box", ["article", "aside", "div", "section"])
@pytest.mark.parametrize(
    "banner",
    [
        f'<div id="CybotCookiebotDialog"><p>{COOKIES}</p></div>',
        f'<section role="dialog"><p>Wir verwenden Cookies. {COOKIES}</p></section>',
        f'<div class="x9"><p>{COOKIES}</p><p>Choose what suits you best.</p><button>OK</button></div>',
        '<div><p>Our partners store the best offers on your device.</p><p><a href="#">I agree</a></p></div>',
        f"<p>{COOKIES}</p>",
    ],
)
def test_a_consent_banner_does_not_displace_a_short_review(box, banner):
    assert text_of(f"{banner}<{box}><h1>A tent</h1><p>{REVIEW}</p></{box}>") == REVIEW


def test_a_post_about_cookies_is_no_banner():
    text = "These cookies were dry, and the whole family refused a second one."
    assert text_of(f'<div class="cookie-recipe tag-consent"><p>{text}</p></div>') == text


@pytest.mark.parametrize(
    "thread",
    [
        f'<section class="post-replies">{REPLIES}</section>',
        f"<h2>3 thoughts on “A tent”</h2>{REPLIES}",
        f"<div><h3>Responses (3)</h3>{REPLIES}</div>",
        f'<div itemtype="https://schema.org/Comment">{REPLIES}</div>',
    ],
)
def test_a_thread_is_no_part_of_its_post(thread):
    assert text_of(f"<main><h1>A tent</h1><p>{REVIEW}</p>{thread}</main>") == REVIEW


def test_a_section_called_responses_and_a_page_that_is_all_thread_are_kept():
    answer = "The maker says that the poles are being redesigned."
    assert answer in text_of(f"<main><p>{REVIEW}</p><h2>Responses</h2><p>{answer}</p></main>")
    assert "superb" in text_of(f'<main><h1>A tent</h1><div class="replies">{REPLIES}</div></main>')


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("404 Not Found", "<h1>Oh dear</h1><p>That went badly. Try our lovely search box.</p>"),
        ("Shop", "<h1>Oops!</h1><p>Sorry, the page you wanted could not be found.</p>"),
        ("Just a moment...", "<p>Why do I have to wait? This keeps bad traffic away.</p>"),
        ("Shop", "<h1>503 Service Unavailable</h1><p>We are terribly sorry for the trouble.</p>"),
        ("Shop", "<p>You need to enable JavaScript to run this app.</p>"),
        ("Daily", "<h2>Subscribe to keep reading</h2><p>Enjoy brilliant, award-winning reporting.</p>"),
    ],
)
def test_a_notice_has_no_text(title, body):
    assert main_text(html(f"<main>{body}</main>", title)) == (None, "")


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Access denied", "My bank's app has locked me out three times, and I have had enough."),
        ("A tent", "Dreadful shop. Half of the links end in a page not found message."),
        ("A tent", "Greedy paper. One has to sign in to read the weather."),
        ("Forbidden", "A slow and joyless novel, with an ending that nobody could believe."),
    ],
)
def test_a_review_that_mentions_an_error_is_kept(title, text):
    assert text_of(f"<article><p>{text}</p></article>", title) == text


def test_what_comes_before_a_paywall_is_kept():
    assert text_of(f"<article><p>{REVIEW}</p><p>Sign in to continue.</p></article>") == REVIEW


@pytest.mark.parametrize(
    "data",
    [
        {"@type": "Review", "reviewBody": REVIEW},
        {"@graph": [{"@type": "WebSite"}, {"@type": ["BlogPosting"], "articleBody": f"<p>{REVIEW}</p>"}]},
        [{"@type": "Hotel", "review": {"@type": "Review", "description": REVIEW}}],
    ],
)
def test_text_that_only_json_ld_holds(data):
    assert text_of("<div>One moment</div>", data=data) == REVIEW


def test_json_ld_does_not_replace_a_fuller_text():
    data = {"@type": "Review", "reviewBody": "The tent leaked"}
    assert text_of(f"<article><p>{REVIEW}</p></article>", data=data) == REVIEW


@pytest.mark.parametrize(
    "markup",
    [
        pytest.param("<p " + " ".join(f'a{n}="1"' for n in range(100_000)) + ">", id="attributes"),
        pytest.param("<div>" * 100_000 + "</b>" * 100_000, id="depth"),
        pytest.param("<br>" * 30_000, id="elements"),
    ],
)
def test_no_tree_is_built_for_a_page_past_the_limits(monkeypatch, markup):
    monkeypatch.delattr(page, "_parse")
    assert main_text(html(f"{markup}Not <i>go</i>od &amp; late<script>x()</script>")) == (
        "A tent",
        "Since 1999\nNot good & late",
    )
