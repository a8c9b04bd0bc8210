"""Several stations, the locator and the page."""

import re
import shutil
import urllib.error
import urllib.request
from xml.etree import ElementTree

import numpy as np
import pytest
from earth import compass_deg, east_north, moved, turn_deg

TARGET = -33.9, 151.2


def fetch(url, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return opener.open(urllib.request.Request(url, headers=headers), timeout=10).read()


def address_of(graph, observer):
    observer.until(lambda: "live page" in graph.errors)
    return re.search(r"http://127\.0\.0\.1:\d+/", graph.errors)[0]


def station(start, observer, folder, name, place, heading_deg, *arguments):
    azimuth_deg = turn_deg(heading_deg - compass_deg(place, TARGET))
    (folder / f"{name}.yaml").write_text(
        f"{{transmitters: [{{azimuth_deg: {azimuth_deg}}}], receiver: {{sample_rate_hz: 256e3}}}}"
    )
    pose = f"latitude:={place[0]}", f"longitude:={place[1]}", f"heading_deg:={heading_deg}"
    namespace = f"namespace:={observer.namespace}/{name}"
    return start("deepaoa", "run", "live", "source:=sim", f"input:={name}.yaml", namespace, *pose, *arguments)


def test_two_stations_give_a_fix_a_map_and_doa_xml(run, start, observer, tmp_path):
    found, tracks = observer.listen("transmitters", "TransmitterArray"), observer.listen("west/tracks", "BearingArray")
    drawn = observer.listen("map_markers", "visualization_msgs.msg.MarkerArray")
    url, west = address_of(run("locate", "page:=0"), observer), moved(TARGET, -600, -700)
    assert ElementTree.fromstring(fetch(f"{url}doa.xml")).findtext("CONF") == "0"
    station(start, observer, tmp_path, "west", west, 30)
    observer.until(lambda: "one spot" in observer.status("locator")[1], 60)
    station(start, observer, tmp_path, "east", moved(TARGET, 500, -800), 340)
    observer.until(lambda: found[-1].transmitters and tracks, 60)
    (transmitter,) = found[-1].transmitters
    assert np.linalg.norm(east_north(TARGET, (transmitter.latitude, transmitter.longitude))) < 25
    assert tracks[-1].bearings[0].id == "1"
    parts = {"path", "station", "spectrum", "bearing", "label", "ellipse"}
    observer.until(lambda: parts <= {marker.ns.split("/")[0] for array in drawn for marker in array.markers})

    data = ElementTree.fromstring(fetch(f"{url}{observer.namespace[1:]}/west/doa.xml"))
    aggregated_deg = float(data.findtext("LOCATION/HEADING")) + 360 - float(data.findtext("DOA"))
    assert turn_deg(aggregated_deg - compass_deg(west, TARGET)) == pytest.approx(0, abs=1)
    assert int(data.findtext("TIME")) > 1e12 and int(data.findtext("CONF")) > 100
    assert float(data.findtext("LOCATION/LATITUDE")) == pytest.approx(west[0]) and data.findtext("FREQUENCY") == "868.0"
    with pytest.raises(urllib.error.HTTPError, match="403"):
        fetch(f"{url}state.json", Host="elsewhere.invalid")


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"])


def test_the_page_in_a_browser(live, observer, browser, tmp_path):
    from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
    from playwright.sync_api import expect

    (tmp_path / "left.yaml").write_text("{transmitters: [{azimuth_deg: 40}], receiver: {sample_rate_hz: 256e3}}")
    graph = live("source:=sim", "input:=left.yaml", "page:=0")
    url, reports = address_of(graph, observer), observer.node.create_publisher(DiagnosticArray, "/diagnostics", 1)
    for width, height in (1280, 720), (360, 740):
        page = browser.new_page(viewport={"width": width, "height": height})
        page.goto(url)
        page.wait_for_selector("#polar .ray.direct")
        x, y = (
            page.evaluate("""() => { const ray = document.querySelector("#polar .ray.direct").getBoundingClientRect(),
            plot = document.querySelector("#polar").getBoundingClientRect();
            return [ray.left - plot.left - plot.width / 2, ray.top - plot.top - plot.height / 2] }""")
        )
        assert np.degrees(np.arctan2(-x, -y)) == pytest.approx(40, abs=2)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= width

    expect(page.locator("#health")).to_contain_text("All is well")
    status = DiagnosticStatus(level=b"\1", name=f"{observer.namespace}/<b>", message="<img src=x>")
    observer.until(lambda: reports.publish(DiagnosticArray(status=[status])) or "<img" in page.inner_text("#health"))
    assert page.locator("img, b").count() == 0
    graph.interrupt()
    expect(page.locator("#link")).to_contain_text("old data")
    live("source:=sim", "input:=left.yaml", f"page:={url.split(':')[2][:-1]}")
    expect(page.locator("#link")).to_have_text("Live", timeout=30_000)
