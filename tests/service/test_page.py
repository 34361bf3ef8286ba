"""The search page in headless Chromium."""

import json
import os
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from semfeat_os.cluster.connection import path
from tests.service.running import TOKEN, running
from tests.templates.captioned import HOSTILE, enriched

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
TITLES = ".tile p:not(.why)"
SEND_FILE = """([kind, bytes]) => {
    const files = new DataTransfer();
    files.items.add(new File([new Uint8Array(bytes)], "example.jpg"));
    dispatchEvent(kind === "drop" ? new DragEvent(kind, { dataTransfer: files })
                                  : new ClipboardEvent(kind, { clipboardData: files }));
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser, service):
    """Opens a page. The test fails if a script throws, or the page asks for anything but the service."""
    pages, faults = [], []

    def open_(target="/", client=service, **device):
        page = browser.new_page(permissions=["clipboard-read", "clipboard-write"], **device)
        ours = (str(client.base_url), "data:", "blob:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.goto(f"{client.base_url}{target}")
        pages.append(page)
        return page

    yield open_
    for page in pages:
        page.context.close()
    assert faults == []


def first_is(page, title):
    expect(page.locator(TITLES).first).to_have_text(title)
    expect(page.locator("#grid")).to_have_attribute("aria-busy", "false")


def run_copied_curl(page, folder, **environment):
    page.get_by_role("button", name="Copy as curl").click()
    expect(page.locator("#command p")).to_contain_text("Copied")
    command = page.evaluate("navigator.clipboard.readText()")
    page.keyboard.press("Escape")
    assert TOKEN not in command
    environment = os.environ | {"no_proxy": "*"} | environment
    done = subprocess.run(["sh", "-c", command], cwd=folder, env=environment, capture_output=True, check=True)
    return [hit["id"] for hit in json.loads(done.stdout)["hits"]]


def test_a_whole_search_by_keyboard(visit):
    page = visit()
    expect(page.locator("#count")).to_have_text("14 pictures")
    page.keyboard.type("racc")
    expect(page.get_by_role("option").first).to_have_text("raccoon")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile(r"/\?q=raccoon$"))
    first_is(page, "raccoon")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#detail table")).to_contain_text("raccoon")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"/\?like=raccoon$"))
    page.go_back()
    expect(page.locator("#q")).to_have_value("raccoon")

    page.goto(page.url.partition("?")[0])
    expect(page.locator(".tile")).to_have_count(14)
    for key in ("ArrowDown", "ArrowRight", "Enter", "ArrowRight", "Escape"):
        page.keyboard.press(key)
    expect(page.locator(".open").nth(2)).to_be_focused()
    page.keyboard.press("/")
    expect(page.locator("#q")).to_be_focused()


def test_concepts_and_facets_include_and_exclude_and_survive_a_reload(visit):
    page = visit()
    page.get_by_role("button", name="Only animal", exact=True).first.click()
    expect(page.locator(TITLES).filter(has_text="rocket")).to_have_count(0)
    page.get_by_role("button", name="Without cat", exact=True).first.click()
    page.reload()
    expect(page.locator(".chip")).to_have_text(["animal", "not cat"])
    expect(page.locator(".tile").first).to_be_visible()
    assert {"raccoon", "cat", "rocket"} & set(page.locator(TITLES).all_inner_texts()) == {"raccoon"}
    for _ in range(2):
        page.locator(".chip").first.click()
    page.get_by_role("button", name="Only studio", exact=True).last.click()
    expect(page.locator("#count")).to_have_text("2 pictures")


def test_the_slider_moves_between_text_and_picture(visit):
    page = visit("/?q=rocket")
    page.get_by_role("slider").press("Home")
    expect(page.locator(TITLES)).to_have_text(["The wall of the Rocket Cafe"])
    expect(page.locator(".why")).to_have_text(["“rocket”"])
    page.get_by_role("slider").press("End")
    first_is(page, "rocket")
    assert "image_weight=1" in page.url


def test_dropped_and_pasted_pictures(visit, sample):
    page = visit()
    expect(page.locator(".tile")).to_have_count(14)
    for kind, name in {"drop": "reef", "paste": "coins"}.items():
        page.evaluate(SEND_FILE, [kind, list((sample / f"{name}.jpg").read_bytes())])
        first_is(page, name)
    page.go_back()
    first_is(page, "reef")
    page.evaluate(SEND_FILE, ["drop", [1, 2, 3]])
    expect(page.get_by_role("alert")).to_contain_text("The picture")


def test_hostile_text_stays_text_in_the_page_and_the_curl_line(visit, sample, tmp_path):
    page = visit()
    page.get_by_role("button", name=f"Only {HOSTILE}").click()
    page.locator("#q").fill(f"@{HOSTILE}")
    page.locator("#q").press("Enter")
    expect(page.locator(TITLES)).to_have_text([HOSTILE])
    expect(page.locator("#grid")).to_have_attribute("aria-busy", "false")
    page.locator(".open").click()
    expect(page.locator("#detail dd").first).to_have_text(f"{HOSTILE}.jpg")
    page.keyboard.press("Escape")
    assert run_copied_curl(page, tmp_path) == [f"{HOSTILE}.jpg"]

    file = shutil.copy(sample / "gravel.jpg", tmp_path / f"{HOSTILE.replace('/', '')};type=a,b.jpg")
    page.locator("#file").set_input_files(file)
    expect(page.locator(".chip").first).to_have_text(f"like {file.name}")
    assert run_copied_curl(page, tmp_path) == [f"{HOSTILE}.jpg"]
    assert list(tmp_path.iterdir()) == [file]
    assert page.locator("img[src=x]").count() == 0


def test_nothing_found_and_errors_offer_a_way_on(visit):
    page = visit("/?q=giraffe")
    expect(page.get_by_role("alert")).to_contain_text("Nothing found")
    expect(page.locator("#count")).to_have_text("0 pictures")
    expect(page.locator(".tile.guess .why").first).to_contain_text("Guess: ")
    expect(page.locator(".tile:not(.guess)")).to_have_count(0)
    page.route("**/search?*", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Show more guesses").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".tile").first).to_be_visible()


def test_scrolling_brings_every_hit_once(visit, photos, sample):
    photos.ingest(sample / "cat.jpg")
    (hit,) = photos.cluster.search(photos.name, {})["hits"]["hits"]
    lines = "".join(f'{{"index": {{"_id": "{n}"}}}}\n{json.dumps(hit["_source"])}\n' for n in range(129))
    photos.cluster.request("POST", path(photos.name, "_bulk"), lines.encode(), {"refresh": True})
    with running(photos) as client:
        page = visit("/?q=cat", client)
        for count in (60, 120):
            expect(page.locator(".tile")).to_have_count(count)
            expect(page.locator("#count")).to_have_text("130 pictures")
            page.locator("#end").scroll_into_view_if_needed()
        expect(page.locator(".tile")).to_have_count(130)
        assert len(set(page.locator(TITLES).all_inner_texts())) == 130


def test_an_enriched_index_without_thumbnails_or_keywords(visit, photos, sample):
    with running(enriched(photos, sample, keywords=False)) as client:
        page = visit(client=client)
        expect(page.locator(".blank")).to_have_count(3)
        page.get_by_role("button", name="Only cat", exact=True).first.click()
        expect(page.locator(TITLES)).to_have_text(["cat"])


def test_on_a_phone(visit):
    page = visit(viewport={"width": 360, "height": 700}, is_mobile=True, has_touch=True)
    expect(page.locator(".tile")).to_have_count(14)
    expect(page.locator("#facets")).to_be_hidden()
    page.get_by_role("button", name="Filters").tap()
    page.get_by_role("button", name=f"Only {HOSTILE}").tap()
    expect(page.locator(".tile")).to_have_count(1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".open").tap()
    expect(page.locator("#detail").get_by_role("button", name="Close")).to_be_in_viewport(ratio=1)


def test_the_page_asks_for_the_token(visit, captioned, tmp_path):
    with running(captioned, token=TOKEN) as client:
        page = visit("/?q=cats", client)
        for token, note in [("wrong", "SEMFEAT_TOKEN"), (TOKEN, "refused")]:
            expect(page.locator("#login p")).to_contain_text(note)
            page.get_by_label("Token", exact=True).fill(token)
            page.keyboard.press("Enter")
        first_is(page, "cat")
        assert TOKEN not in page.url
        assert run_copied_curl(page, tmp_path, SEMFEAT_TOKEN=TOKEN)[0] == "cat"


def test_the_openapi_page_needs_no_other_host(visit):
    expect(visit("/docs").locator(".opblock")).to_have_count(8)
