"""Scoring a text, editing the watch list, correcting verdicts, and the reference's examples."""

import os
import re
import signal
import subprocess

from playwright.sync_api import expect

from tests.gateway_client import serving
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


def publish(http, channel, text, **fields):
    """Returns the document's key in the archive."""
    http.post("/v1/documents", json={"text": text, "channel": channel, **fields})
    return wait_for(lambda: http.get("/v1/posts", params={"channel": channel}).json().get("posts"))[0]["key"]


def test_a_text_is_typed_and_scored_with_the_keyboard_alone(page):
    tab_to(page, page.get_by_role("link", name="Score a text"))
    page.keyboard.press("Enter")
    box = field(page, "Text")
    tab_to(page, box)
    page.keyboard.type("Acme, Inc. is wonderful.\nI love itt")
    page.keyboard.press("Backspace")
    page.keyboard.press("Tab")
    page.keyboard.type("Acme, Inc.\nNorvane")
    page.keyboard.press("ControlOrMeta+Enter")
    expect(box).to_have_value("Acme, Inc. is wonderful.\nI love it")
    expect(page.locator("#verdict .label")).to_have_text("positive")
    expect(page.locator(".targets .tag")).to_contain_text(["Acme, Inc. positive", "Norvane not mentioned"])


def test_a_pasted_text_shows_its_evidence_in_each_profile(page, http):
    text = f"\U0001f4e6\U0001f4e6 The \U0001d4d0 Quillo {MARKUP} is terrible, an awful waste of money."
    visit(page, "score")
    paste_in(page, "Text", text)
    type_in(page, "Names to ask about", "Quillo")
    page.get_by_role("button", name="Score").click()
    expect(page.locator("#verdict blockquote")).to_have_text(text)
    expect(page.locator("#verdict blockquote b")).to_have_text(["Quillo"])
    result = http.post("/v1/score", json={"text": text, "targets": ["Quillo"]}).json()
    assert result["terms"][0]["term"] in page.locator("#verdict mark.negative").all_text_contents()
    expect(page.locator(".cases .text")).to_have_text([case["excerpt"] for case in result["cases"]])

    choose(page, "Profile", "paper")
    expect(page.locator("#verdict dl")).not_to_contain_text("Intensity")
    type_in(page, "Text", "...")
    page.get_by_role("button", name="Score").click()
    expect(page.locator("#verdict .label")).to_have_text("not scored")

    # The reply is altered, so that this holds whichever texts have terms, cases or the encoder's part.
    result |= {"terms": [], "cases": [], "topic": "default.negative.other"}
    result["evidence"]["encoder"] = -1.25
    page.route(re.compile("/v1/score"), lambda route: route.fulfill(json=result))
    page.get_by_role("button", name="Score").click()
    expect(page.locator(".evidence i")).to_have_text(["other terms", "encoder", "cases", "bias"])
    expect(page.locator("#verdict")).not_to_contain_text("Closest cases")


def test_a_brand_is_watched_applied_to_the_archive_edited_and_removed(page, http, channel):
    alias = f"Zorv{channel[-8:]}"
    name = f"{alias} A/S, Inc."
    publish(http, channel, f"{alias} is terrible, and I hate it.")

    def entry():
        return next((each for each in http.get("/v1/watch").json() if each["name"] == name), None)

    # The archive is shared, and rescoring all of it would take long.
    rescore = re.compile("/v1/archive/rescore")
    page.route(rescore, lambda route: route.continue_(url=f"{route.request.url}channel={channel}"))
    visit(page, "watch")
    type_in(page, "Name", f"{name}\n")
    page.get_by_role("button", name=f"Edit {name}").click()
    page.keyboard.type(alias)
    tab_to(page, page.get_by_role("button", name="Save"))
    page.keyboard.press("Enter")
    expect(page.locator(".watched li", has_text=name).locator(".tag")).to_have_text(alias)
    page.get_by_role("button", name="Apply to archived posts").click()
    expect(page.locator("#watch-status")).to_contain_text("changed the verdicts of 1.")

    page.get_by_role("button", name=f"Remove {name}").click()
    expect(page.locator("#watch-status")).to_contain_text("no longer watched")
    assert entry() is None
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#watch-status")).to_contain_text("from now on")
    assert entry()["aliases"] == [alias]
    page.get_by_role("button", name=f"Remove {name}").click()
    expect(page.locator("#watch-status")).to_contain_text("no longer watched")
    visit(page, "posts", target=name, label="negative")
    expect_listed(page, 1)


def test_themes_say_what_they_rest_on_and_the_rest_is_read_on_request(page, http, channel):
    publish(http, channel, "The staff were rude, and the food was terrible.")
    visit(page, "overview", channel=channel)
    expect(page.locator(".partial")).to_contain_text("have not been read")
    tab_to(page, page.get_by_role("button", name="Read them"))
    page.keyboard.press("Enter")
    expect(page.locator(".negative .theme", has_text="food")).to_be_visible()
    expect(page.locator(".partial")).to_have_count(0)


def test_a_verdict_is_corrected_with_one_click_and_undone(page, http, channel):
    text = f"The Quillo {channel} is terrible, an awful waste of money."
    key = publish(http, channel, text, targets=["Quillo"])
    visit(page, "post", key=key)
    whole, brand = (page.get_by_role("group", name=name) for name in ("The whole post", "Toward Quillo"))
    brand.get_by_role("button", name="Positive").click()
    expect(brand).to_contain_text("corrected")
    expect(whole.get_by_role("button", pressed=True)).to_have_text("Negative")
    whole.get_by_role("button", name="Mixed").click()
    expect(whole).to_contain_text("corrected")
    again = http.post("/v1/score", json={"text": text, "targets": ["Quillo"]}).json()
    assert (again["label"], again["targets"][0]["label"]) == ("mixed", "positive")

    visit(page, "posts", channel=channel, target="Quillo", label="positive")
    listed = page.locator("#posts li")
    expect(listed.locator(".verdict")).to_contain_text("corrected")
    listed.hover()
    with page.expect_response(re.compile("/correction")) as corrected:
        listed.get_by_role("button", name="Neutral").click()
    assert corrected.value.json()["targets"][0]["label"] == "neutral"
    expect(listed.locator(".verdict")).to_contain_text("Neutral")
    page.go_back()
    expect(brand.get_by_role("button", pressed=True)).to_have_text("Neutral")
    for verdict in (brand, whole):
        verdict.get_by_role("button", name="Undo").click()
        expect(verdict.get_by_role("button", pressed=True)).to_have_text("Negative")
        expect(verdict).not_to_contain_text("corrected")

    refused = http.put(f"/v1/posts/{key}/correction", params={"label": "mixed", "target": "Norvane"})
    assert (refused.status_code, "no verdict toward 'Norvane'" in refused.text) == (400, True)
    assert http.put("/v1/posts/none/correction", params={"label": "mixed"}).status_code == 404


def test_every_example_in_the_reference_works_when_pasted(browser, stack, idle, bus, archive, monkeypatch):
    """The gateway has an empty archive and a queue with no workers, so no alert is ever sent."""
    monkeypatch.setattr("rts.archive.client.Archive", lambda *_: archive)
    bus.set_version(stack.bus.state().version)
    with serving(idle) as link, tab(browser, link) as page:
        expect(page.locator("#overview")).to_contain_text("No posts yet")
        paths = page.request.get("/openapi.json").json()["paths"]
        page.goto("/docs")
        expect(page.locator("h3 code")).to_have_count(sum(map(len, paths.values())))
        expect(page.locator("#Result")).to_contain_text("intensity")
        page.get_by_text("Show the line that sets it").click()
        setup, *commands = page.locator("pre").all_inner_texts()

        for path, command in zip(page.locator("h3 code").all_inner_texts(), commands, strict=True):
            script = f"{setup}\n{command} --silent --include --noproxy '*'"
            with subprocess.Popen(
                ["sh", "-c", script], stdout=subprocess.PIPE, start_new_session=True
            ) as shell:
                status = int(shell.stdout.readline().split()[1])
                if path == "/v1/events":  # It never ends.
                    os.killpg(shell.pid, signal.SIGTERM)
                said = shell.stdout.read()
            assert "undefined" not in command
            assert status < 300 or (status == 404 and "{" in path), (command, said)
