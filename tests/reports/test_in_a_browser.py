"""How the reference pages behave for a reader. tests/building holds their numbers to the models."""

import pytest
from browsers import opened

STUDIES = ["scaleout", "permutation", "remote", "crossplatform", "strongscaling"]
PHONE = {"width": 390, "height": 844}


@pytest.mark.parametrize("name", STUDIES)
def test_code_contents_and_other_reports_are_in_reach_without_javascript(browser, name):
    page = opened(browser, name, viewport=PHONE, java_script_enabled=False)
    shown = page.locator(".code .highlight:visible")
    assert shown.count() == 0
    page.locator("figure:has(img) a.to-code").last.click()
    assert "report.figure(" in page.inner_text(".code:target")
    in_one_section = shown.count()
    page.get_by_label("Show all code").check()
    assert 0 < in_one_section < shown.count() == page.locator(".code .highlight").count()

    page.get_by_role("link", name="Contents").click()
    assert page.locator("nav a.report:visible").count() >= 3
    page.locator("nav").get_by_text("Limits").click()
    assert not page.is_visible("nav")


@pytest.mark.parametrize("name", [*STUDIES, "workloads/options"])
def test_the_answer_and_key_results_fit_the_first_screen_and_each_leads_to_a_section(browser, name):
    page = opened(browser, name, viewport={"width": 1280, "height": 720})
    table = page.locator(".answer .key").bounding_box()
    assert table["y"] + table["height"] <= 720
    rows = page.locator(".key tbody tr").count()
    assert 3 <= rows == page.locator(".key td:first-child a").count() <= 5
    for link in page.locator(".key a").all():
        link.click()
        assert page.locator("h2:target, h3:target").count() == 1, link.inner_text()


def test_an_experiments_page_hides_its_code_and_a_reports_link_opens_the_run_that_it_names(browser):
    page = opened(browser, "permutation")
    page.locator("#figure_gpu").get_by_role("link", name="map").click()
    assert "NVIDIA H100" in page.locator("section:has(h2:target)").inner_text()
    assert page.locator(".highlight:visible").count() == 0
    page.get_by_label("Show all code").check()
    assert page.locator(".highlight:visible").count() > 3


def test_contents_close_on_a_second_tap_and_on_escape_and_keep_the_readers_place(browser):
    page = opened(browser, "remote", viewport=PHONE, has_touch=True)
    page.evaluate("scrollTo(0, 3000)")
    link = page.get_by_role("link", name="Contents").bounding_box()
    spot = link["x"] + link["width"] / 2, link["y"] + link["height"] / 2
    for close in (lambda: page.touchscreen.tap(*spot), lambda: page.keyboard.press("Escape")):
        page.touchscreen.tap(*spot)
        page.wait_for_selector("nav", state="visible")
        close()
        page.wait_for_selector("nav", state="hidden")
        assert page.evaluate("scrollY") == 3000


def test_on_a_phone_only_tables_scroll_sideways_and_each_has_a_shadow(browser):
    scrolling = """() => {
        document.querySelectorAll("details").forEach((each) => (each.open = true));
        return [...document.querySelectorAll("main table, main :has(> table)")]
            .filter((each) => each.scrollWidth > each.clientWidth + 1)
            .map((each) => getComputedStyle(each).backgroundImage.includes("gradient"));
    }"""
    shadows = []
    for name in ["index", *STUDIES, "workloads/options"]:
        page = opened(browser, name, viewport=PHONE)
        shadows += page.evaluate(scrolling)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], name
    assert set(shadows) == {True}
