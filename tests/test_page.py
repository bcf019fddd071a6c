"""The page in a real browser."""

import base64
import re
import threading
import time
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from serving import CHROMIUM, chromium, served

import superbracket
from superbracket.demo.camera import shoot_bracket, shoot_pair
from superbracket.demo.scene import draw_scene
from superbracket.web import sets

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="the page's browser tests need chromium on PATH")

PATIENCE = 120_000  # ms; the first merge compiles
MARKUP = "<img src=x onerror=document.title=1> é写.jpg"
DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files)
        dataTransfer.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt())], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, tmp_path):
    with (
        served(tmp_path / "workspace") as (address, _),
        browser.new_context(viewport={"width": 1100, "height": 700}) as context,
    ):
        page, faults = context.new_page(), []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address)
        expect(page.get_by_text("Drop photos or a folder here")).to_be_visible()
        yield page
        assert faults == []


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    folder, scene = tmp_path_factory.mktemp("card"), draw_scene(480, 720)
    shoot_bracket(scene, (-2, 0, 2), fineness=2).save(folder / "bracket")
    shoot_pair(3 * scene, fineness=2).save(folder / "pair")
    (folder / "bracket" / "shot-01.xmp").write_text("<x/>")
    return folder


@pytest.fixture(scope="module")
def bracket(card):
    return sorted((card / "bracket").glob("*.jpg"))


def drop(page, files):
    page.evaluate(DROP, [(name, base64.b64encode(content).decode()) for name, content in files.items()])


def on_canvas(page):
    expect(page.locator("#viewer")).to_have_attribute("aria-busy", "false")
    address = page.evaluate(
        "new Promise((done) => requestAnimationFrame(() => done(document.querySelector('canvas').toDataURL())))"
    )
    return np.asarray(Image.open(BytesIO(base64.b64decode(address.split(",")[1]))))[..., :3].astype(int)


def tab_to(page, selector):
    for _ in range(60):
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {selector}")


def test_from_drop_to_download(page, bracket, tmp_path):
    drop(page, {path.name: path.read_bytes() for path in bracket})
    expect(page.locator(".frame .detail")).to_have_text([f"1/{n} s · f/8 · ISO 100" for n in (240, 60, 15)])
    page.get_by_label("Use shot-03.jpg").uncheck()
    page.get_by_label("Take shot-01.jpg as the reference").click()
    page.get_by_label("3×").check()
    page.get_by_role("button", name="Merge 2 photos").click()
    page.get_by_label("vivid").check()
    expected = superbracket.merge(bracket[:2], scale=3, reference=bracket[0]).solved()

    page.get_by_role("button", name="1:1").click()
    box = page.locator("canvas").bounding_box()
    for start, end in (((0.5, 0.5), (-0.1, 0.5)), ((0.9, 0.9), (0.01, 0.01))):  # the divider, then the picture
        page.mouse.move(box["x"] + start[0] * box["width"], box["y"] + start[1] * box["height"])
        page.mouse.down()
        page.mouse.move(box["x"] + end[0] * box["width"], box["y"] + end[1] * box["height"], steps=3)
        page.mouse.up()
    shown = on_canvas(page)
    assert np.abs(shown - expected.photo("vivid")[-shown.shape[0] :, -shown.shape[1] :]).mean() < 3

    page.reload()
    expect(page.get_by_label("vivid")).to_be_checked()
    expect(page.get_by_label("Use shot-03.jpg")).not_to_be_checked()
    assert np.array_equal(on_canvas(page), shown)

    page.get_by_label("Save").select_option("png")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    expected.save(tmp_path / "expected.png", look="vivid")
    assert download.value.suggested_filename == "shot-01-merged.png"
    assert np.array_equal(Image.open(download.value.path()), Image.open(tmp_path / "expected.png"))


def test_a_folder_is_sorted_and_all_of_it_processed(page, card):
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        dragged = {"items": [], "files": [str(card)], "dragOperationsMask": 1}
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 500, "y": 300, "data": dragged})
    expect(page.locator(".set small")).to_have_text(["Bracket · 3 photos", "Pair · 2 photos"])
    page.get_by_role("button", name="Process all").click()
    expect(page.locator("[data-status]")).to_have_text(["✓ Done"] * 2)
    page.locator(".set").last.click()
    expect(page.get_by_role("button", name="Correct again")).to_be_visible()
    expect(page.locator("#problems")).to_be_hidden()


def test_by_keyboard_alone(page, bracket):
    page.on("filechooser", lambda chooser: chooser.set_files(bracket))  # early, since it takes a moment to hold
    tab_to(page, "#welcome button")
    page.keyboard.press("Enter")
    expect(page.locator(".frame")).to_have_count(3)
    for selector, key in ((".frame input", "Space"), ("[name=scale]", "ArrowLeft"), ("#run", "Enter")):
        tab_to(page, selector)
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Merge again")).to_be_focused()
    before = on_canvas(page)
    for selector, key in (("#ev", "End"), (".divider", "ArrowLeft"), ("canvas", "1")):
        tab_to(page, selector)
        page.keyboard.press(key)
    expect(page.locator(".divider")).to_have_attribute("aria-valuenow", "45")
    expect(page.locator("output")).to_have_text("100%")
    page.keyboard.press("0")
    assert on_canvas(page)[:, 300:].mean() > before[:, 300:].mean() + 20
    tab_to(page, "#download")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename == "shot-02-merged.jpg"
    assert Image.open(download.value.path()).size == (360, 240)


def test_progress_outlives_a_reload_and_cancel_stops_it(page, bracket, monkeypatch):
    stopped = threading.Event()

    def endless(_, progress):
        try:
            while True:
                progress("aligning", 0.4)
                time.sleep(0.01)
        finally:
            stopped.set()

    monkeypatch.setattr(sets.Recipe, "follow", endless)
    page.set_input_files("#folder", bracket[0].parent)
    page.get_by_role("button", name="Merge 3 photos").click()
    expect(page.locator("#stage")).to_have_text("aligning")
    page.reload()
    expect(page.locator("progress")).to_have_attribute("value", "0.4")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Merge 3 photos")).to_be_visible()
    assert stopped.is_set() and page.locator("#error").is_hidden()


def test_errors_are_words_and_names_stay_text(page, bracket):
    drop(page, {MARKUP: bracket[0].read_bytes(), "notes.jpg": b"just words"})
    expect(page.locator("#problems")).to_contain_text("notes.jpg")
    for place in (".set b", ".frame .name", "#before-tag"):
        expect(page.locator(place)).to_have_text(MARKUP)
    page.get_by_label("Correct a pair").check()
    page.get_by_role("button", name="Correct 1 photo").click()
    expect(page.locator("#error")).to_contain_text("dark")
    assert page.title() == "superbracket"
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_role("button", name="Remove this set").click()
    expect(page.locator("#problems")).to_contain_text("does not answer")


def test_a_photo_that_is_cut_short_is_named(page, bracket):
    drop(page, {path.name: path.read_bytes()[: -5000 if path == bracket[0] else None] for path in bracket})
    expect(page.locator("#problems")).to_contain_text(re.compile("shot-01.jpg.*truncated"))


def test_light_and_dark_follow_the_system(page):
    for scheme, darkest, lightest in (("light", 200, 255), ("dark", 0, 50)):
        page.emulate_media(color_scheme=scheme)
        assert darkest < np.asarray(Image.open(BytesIO(page.screenshot())).convert("L")).mean() < lightest
