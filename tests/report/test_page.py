"""The report, driven in Chromium."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from page import find_chromium, large_run, launch
from sixways.report.html import render_html
from sixways.results import Cell, Change, Changes, Finding, Night, Results, RuntimeInfo, Sample, Shard
from support.running import case, layer, need

DENSE = [case((4,), layer("Dense", units=3), seed=seed) for seed in range(30)]
RNN = case((4, 2), layer("Bidirectional", layer("LSTM", units=2)), family="rnn")
VIEWS = ("ways", "findings", "grids", "cells", "coverage", "versions", "changes")


def cell(model, verdict="match", **fields):
    usual = {"writer": "old", "format": "savedmodel", "route": "model.export", "reader": "new", "loader": "load"}
    if verdict == "export-error":
        usual |= {"reader": None, "loader": None}
    usual |= {"message": "", "max_abs_error": None, "seconds": 0.1, "finding": None}
    return Cell(case=model.id, verdict=verdict, **usual | fields)


def cells(verdicts, **fields):
    return [cell(model, verdict, **fields) for model, verdict in zip(DENSE, verdicts, strict=False)]


def finding(example, **fields):
    usual = {"title": "LSTM drifts", "why": "A default changed.", "advice": "Name the `activation`.", "known": True}
    usual |= {"rank": "wrong-numbers", "promised": True, "promise": "It is promised.", "cells": 1, "new_cells": 0}
    return Finding(smallest_case=example.case, example=example, **usual | fields)


def run(cells, **fields):
    languages = {"old": "python", "new": "python", "go": "go"}
    runtimes = {
        id: RuntimeInfo(language=language, backend="local", versions={"tensorflow": "2.15.1"})
        for id, language in languages.items()
    }
    usual = {"runtimes": runtimes, "cases": {each.id: each for each in (*DENSE, RNN)}}
    return Results(seed=0, profile="quick", started="2027-01-02T03:04:05Z", cells=cells, **usual | fields)


WRONG = cell(
    RNN, "mismatch", format="keras-h5", route="model.save", finding="drift", message="Output 0 differs.",
    max_abs_error=0.5, tolerance=1e-4, diagnosis="l00 diverges.", repeat="confirmed",
    sample=Sample(0, [0.1, 0.2, 0.3], [0.6, None, 0.3]),
)  # fmt: skip
REFUSED = cell(DENSE[0], "load-error", reader="go", finding="op", message="No such op")
USUAL = run(
    [*cells(["match"] * 12, max_abs_error=1e-7, tolerance=1e-4), WRONG, REFUSED, cell(DENSE[0], writer="new")],
    findings={
        "drift": finding(WRONG, reproduce="findings/drift.py", rerun="sixways matrix", boundaries=["2.15 works."]),
        "op": finding(REFUSED, title="An op is missing", rank="not-promised", new_cells=1),
    },
    coverage={"rnn": {"LSTM": 1, "GRU": 0}},
    not_run={"onnx": 1234},
    changes=Changes(since="2027-01-01", regressions=[Change("drift", "LSTM drifts", "")], versions=["keras 3 → 4"]),
    history=[Night("2027-01-01T00:00:00Z", 1, 10, 2, 1)],
)


@pytest.fixture(scope="module")
def tab():
    """One tab for all the tests, since each new one starts a process."""
    path = need(find_chromium(), "Chromium")
    with sync_playwright() as playwright:
        page = launch(playwright, path).new_page()
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: is_the_page(request) or problems.append(request.url))
        yield page, problems


def is_the_page(request):
    return request.is_navigation_request() and request.url.startswith("file:")


@pytest.fixture
def show(tab, tmp_path):
    """Opens a run. Any script error, and any request but the page's own, fails the test."""
    page, problems = tab
    problems.clear()
    page.set_viewport_size({"width": 1100, "height": 700})
    page.emulate_media(color_scheme="light")
    path = tmp_path / "index.html"

    def show(results, view=""):
        path.write_bytes(render_html(results).encode())
        page.goto(f"{path.as_uri()}#{view}")
        return page

    yield show
    assert problems == []


def visit(page, view):
    page.evaluate(
        "view => new Promise(done => { addEventListener('hashchange', () => done()); location.hash = view; })", view
    )
    return page.locator("main")


def test_the_page_is_marked_as_ours():
    assert b'<meta name="generator" content="sixways">' in render_html(USUAL).encode()[:500]


def test_ways_are_ranked_by_evidence(show):
    ways = {
        "wrong": ["match"] * 18 + ["mismatch"] * 2,
        "lucky": ["match"],
        "half exported": ["match"] * 10 + ["export-error"] * 10,
        "never exported": ["export-error"],
        "errors": ["match"] * 18 + ["load-error"] * 2,
        "solid": ["match"] * 20 + ["broken-runtime"] * 9 + ["no-reference"],
    }
    found = [each for route, verdicts in ways.items() for each in cells(verdicts, route=route)]
    found += cells(["match"] * 30, format="tensorproto") + cells(["export-error"], format="onnx")
    page = show(run(found))
    order = ["solid", "errors", "wrong", "half exported", "lucky", "never exported"]
    expect(page.locator(".way summary .how")).to_contain_text(order)
    expect(page.locator(".way")).to_have_count(len(order))
    expect(page.locator(".way").first).to_contain_text("Always matched")
    expect(page.locator(".answer")).to_contain_text("20 of 20")


def test_a_tie_goes_to_the_usual_way(show):
    page = show(run([*cells(["match"] * 5, format="metagraph"), *cells(["match"] * 5)]))
    expect(page.locator(".answer")).to_contain_text("SavedModel")
    expect(page.locator(".place")).to_have_text(["1", "1"])


def test_exports_that_went_to_other_readers_count_for_their_route(show):
    page = show(run([cell(RNN), cell(DENSE[-1], "export-error"), *cells(["match"] * 18, reader="go")]))
    expect(visit(page, "ways?writer=old&reader=new")).to_contain_text("1 of 20 exports failed")


def test_a_way_shows_its_code_and_findings(show, monkeypatch):
    monkeypatch.setattr("sixways.report.page_data.route_code", lambda format, route, writer: f"save {format}")
    monkeypatch.setattr("sixways.report.page_data.loader_code", lambda format, loader, reader: f"load {format}")
    page = show(USUAL)
    expect(page.locator(".way[open] pre")).to_have_text(["save savedmodel", "load savedmodel"])
    page.locator(".way summary").last.click()
    page.reload()
    expect(page.locator(".way[open] .hits")).to_contain_text("LSTM drifts")


def test_pickers_say_when_nothing_worked_or_nothing_is_known(show):
    page = show(USUAL)
    expect(page.get_by_label("I train on")).to_have_value("old")
    page.get_by_label("and serve on").select_option("go")
    expect(page.locator(".answer")).to_contain_text("No way worked")
    page.get_by_label("I train on").select_option("new")
    expect(page.locator("main")).to_contain_text("no evidence on models that go from new to go")
    page.go_back()
    expect(page.get_by_label("I train on")).to_have_value("old")


def test_grids_filter_and_open_their_cells(show):
    page = show(USUAL, "grids")
    squares = page.locator(".square")
    expect(squares).to_have_text(["✓", "✕100%", "✓", "≠100%"])
    for label, value, left in [
        ("Family", "rnn", ["≠100%"]),
        ("Layer", "LSTM", ["≠100%"]),
        ("Reader's language", "go", ["✕100%"]),
        ("Verdict", "failing", ["✕1", "≠1"]),
    ]:
        page.get_by_label(label).select_option(value)
        expect(squares).to_have_text(left)
        page.go_back()
        expect(squares).to_have_count(4)
    squares.last.click()
    page.locator(".cells a").click()
    page.reload()
    for text in ("Bidirectional(LSTM(units=2))", "l00 diverges.", "Confirmed in new processes", "Not finite (✕): 1"):
        expect(page.locator("main")).to_contain_text(text)
    expect(page.get_by_role("img", name="Expected against actual").locator("circle")).to_have_count(2)
    visit(page, "cells?verdict=match").locator(".cells a").first.click()
    expect(page.get_by_role("img", name="Error against tolerance")).to_contain_text("error 1.00e-7")


def test_a_broken_runtime_is_no_incompatibility(show):
    page = show(run(cells(["broken-runtime"])), "grids")
    expect(page.locator(".square")).to_have_attribute("aria-label", "old → new: no evidence")
    expect(visit(page, "ways")).to_contain_text("no evidence")


def test_findings_are_searched_and_opened(show):
    page = show(USUAL, "findings")
    titles = page.locator(".findings a")
    expect(titles).to_have_text(["LSTM drifts", "An op is missing"])
    page.get_by_label("Search").fill("such OP")
    expect(titles).to_have_text(["An op is missing"])
    page.reload()
    expect(titles).to_have_text(["An op is missing"])
    view = visit(page, "finding?id=drift")
    for text in ("A default changed.", "Name the activation.", "It is promised.", "2.15 works.", "sixways matrix"):
        expect(view).to_contain_text(text)
    expect(view.get_by_role("link", name="drift.py")).to_have_attribute("href", "./findings/drift.py")


def test_coverage_versions_and_changes(show):
    page = show(USUAL, "coverage")
    expect(page.locator("details[open] li")).to_have_text(["GRU"])
    expect(page.locator("main")).to_contain_text("1,234")
    expect(visit(page, "versions")).to_contain_text("tensorflow 2.15.1")
    expect(visit(page, "changes")).to_contain_text("keras 3 → 4")
    expect(page.get_by_role("link", name="LSTM drifts")).to_be_visible()
    expect(page.get_by_role("img", name="Failing cells").locator("circle")).to_have_count(2)


def test_banners(show):
    statuses = ("broken", "unusable", "skipped")
    runtimes = {each: RuntimeInfo(language="c", backend="local", status=each, problem="No disk") for each in statuses}
    page = show(run([], runtimes=runtimes, partial=True, shard=Shard(2, 4), stale=["x"], findings=USUAL.findings))
    titles = ["Partial", "Shard 2 of 4", "1 new finding", "1 stale", "Broken", "Unusable", "Skipped"]
    expect(page.locator(".banner")).to_contain_text(titles)
    page.get_by_role("link", name="unusable").click()
    expect(page.locator("main")).to_contain_text("No disk")


def test_the_keyboard_reaches_a_cell_and_comes_back(show):
    page = show(USUAL, "grids?format=savedmodel")
    page.get_by_label("Verdict").focus()
    for key, square in [("Tab", 0), ("ArrowRight", 1), ("ArrowDown", 2), ("ArrowUp", 0), ("ArrowRight", 1)]:
        page.keyboard.press(key)
        expect(page.locator(".square").nth(square)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    expect(page.locator(".cells")).to_contain_text("No such op")
    page.go_back()
    expect(page.locator(".square").nth(1)).to_be_focused()
    page.get_by_label("Family").press("ArrowDown")
    page.wait_for_url("**family=dense")
    expect(page.get_by_label("Family")).to_be_focused()


def test_a_bad_address_breaks_nothing(show):
    page = show(USUAL)
    odd = ("%", "__proto__", "cell?case=%E0%A4", "finding?id=constructor", "versions?id=toString", "cells?page=-9")
    for view in (*odd, "cells?__proto__=1&constructor=2", "ways?writer=x&reader=y", "ways?writer=x", "grids?layer=?"):
        expect(visit(page, view).locator("h1")).not_to_be_empty()
        expect(page).to_have_title(f"{page.locator('h1').inner_text()} · sixways")


@pytest.mark.parametrize(
    "text", ["</script><!--<script><img src=x>{{ 7 * 7 }}&amp;\"'#?%", "__proto__", "javascript:0"]
)
def test_names_and_errors_stay_text(show, text):
    names = dict.fromkeys(("writer", "format", "route", "reader", "loader"), text)
    model = case((4,), layer(text, name=text))
    odd = cell(model, "load-error", **names, message=text, finding=text)
    results = run(
        [odd],
        cases={model.id: model},
        runtimes={text: RuntimeInfo(language=text, backend=text, versions={text: text}, problem=text)},
        findings={text: finding(odd, title=text, why=text, reproduce=text)},
        coverage={text: {text: 0}},
        changes=Changes(since=text, fixes=[Change(text, text, text)]),
    )
    results.profile = text
    page = show(results, "cell?" + urlencode({"case": model.id, **names}))
    expect(page.locator("pre").first).to_have_text(text)
    for view in (*VIEWS, "finding?" + urlencode({"id": text})):
        expect(visit(page, view)).to_contain_text(text)
        assert page.locator("img").count() == 0
    assert page.locator(".facts a").first.evaluate("link => link.protocol") == "file:"


def test_an_empty_run(show):
    page = show(Results(seed=0, profile="quick", started=""))
    expect(page.locator("main")).to_contain_text("no cells")
    for view in VIEWS:
        expect(visit(page, view).locator("h1")).to_be_visible()
    expect(page.locator("#banners")).to_be_hidden()


def test_a_phone_in_dark_mode(show):
    page = show(USUAL)
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 21, 23)")
    for view in (*VIEWS, "finding?id=drift"):
        visit(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_100_000_cells(show):
    page = show(large_run(100_000))
    expect(page.locator(".way").first).to_be_visible()
    expect(visit(page, "cells").locator("h1")).to_have_text("100,000 cells")
    page.get_by_label("Verdict").select_option("mismatch")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("100 of 4,000")
    expect(page.locator(".cells li")).to_have_count(50)
    expect(visit(page, "grids").locator("section")).to_have_count(12)
