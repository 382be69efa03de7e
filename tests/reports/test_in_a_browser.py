"""How the reference pages behave for a reader. tests/building holds their numbers to the models."""

import calculators
import pytest

from breakeven.data.root import project_root
from breakeven.report import calculator

from gpu_rental import GpuRental

REFERENCE = project_root() / "reports/reference"
STUDIES = ["scaleout", "permutation", "remote", "crossplatform", "strongscaling"]
PHONE = {"width": 390, "height": 844}


def opened(browser, name, **options):
    page = browser.new_page(**options)
    page.goto((REFERENCE / f"{name}.html").as_uri())
    return page


def test_a_calculator_works_by_keyboard_and_names_a_bad_input(browser):
    page = opened(browser, "scaleout", viewport=PHONE)
    page.get_by_label("Requests a second").focus()
    page.keyboard.press("Control+A")
    page.keyboard.type("10000\n")
    told = calculators.shown(page)
    assert "you need 79 boards" in told.recommendation
    assert "extrapolation" in told.cautions
    page.keyboard.press("Tab")
    page.keyboard.type("20")
    assert calculators.shown(page).recommendation.startswith("More boards cannot help")
    page.keyboard.press("Control+A")
    page.keyboard.type("-1")
    told = calculators.shown(page)
    assert (told.recommendation, "Time limit, ms” needs a number" in told.cautions) == ("", True)


def test_a_machines_name_stays_text(browser):
    machine = calculators.model_in((REFERENCE / "permutation.html").read_text()).machines[0]
    name = "</script><b>x"
    decision = GpuRental([type(machine)(name, machine.cpu, machine.gpu, machine.doubt)])
    page = browser.new_page()
    page.set_content(
        calculator.form(decision, {x.name: 0 if x.choices else 500 for x in decision.fields()}, "")
    )
    assert (page.inner_text("option"), page.locator("b").count()) == (name, 0)
    assert page.is_enabled("select")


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
