"""Opens reports in a real browser."""

import shutil
from pathlib import Path

import pytest

MiB = 1 << 20
TRACE = Path(__file__).resolve().parents[2] / "examples/traces/train_fixed.csv.gz"
HOSTILE = "</title></svg><img src=x onerror=\"document.title='owned'\">&amp;"


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no Chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser, jitalloc, tmp_path):
    def open_report(source):
        file = tmp_path / "report.html"
        jitalloc("report", source, "-o", file)
        page = browser.new_page(viewport={"width": 420, "height": 800})
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(file.as_uri())
        assert events == [file.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") <= 420
        assert page.locator("figure").count() == 3
        return page

    return open_report


def test_a_dump_shows_its_blocks_to_scale_and_its_names_as_text(start, open_report):
    target = start()
    target("tag", HOSTILE)
    target("allocate", 30 * MiB)
    target("tag small")
    target("allocate", 10 * MiB)
    page = open_report(target.pid)

    assert page.locator("td").first.inner_text() == HOSTILE
    assert page.locator("img").count() == 0
    total = "boxes => boxes.reduce((sum, box) => sum + box.getBBox().width, 0)"
    large, small = (page.locator(f"rect.tag{place}").evaluate_all(total) for place in (0, 1))
    assert large / small == pytest.approx(3, rel=0.01)


def test_a_trace_shows_its_peak(open_report):
    page = open_report(TRACE)
    assert "25.4" in page.locator(".legend").first.inner_text()
    assert page.locator("polygon.live").evaluate("shape => shape.points.length") > 900
