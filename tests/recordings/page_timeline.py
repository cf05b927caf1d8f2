# SPDX-License-Identifier: GPL-2.0
"""The timeline of the report's page."""

import functools

from selenium.webdriver import ActionChains, Keys

from common import generate
from host.checks import check
from page_reader import PLOT_SECONDS, SHOWN, all_ops, opened, plot, span

HOSTS = [f"ip-10-120-34-20{i}.ec2.internal" for i in range(2)]
NAMES = [f"{host}:nvme{i}n1" for host in HOSTS for i in range(12)]


@functools.cache
def fleet():
    """The arguments for 24 disks on two hosts with long names, in the plot's first 100 s."""
    for i, host in enumerate(HOSTS):
        generate(f"fleet-{i}.db", 100, 12, "-p", "-h", host)
    return "fleet-0.db", "-f", "fleet-1.db"


def lane_of(page, name):
    names = page.run("return [...arguments[0].children].map((lane) => lane.firstChild.textContent)",
                     page.find("#device-lanes"))
    return f"#device-lanes .lane:nth-child({names.index(name) + 1}) svg"


@check
def the_timeline_says_what_the_menus_leave_out_until_reset():
    with opened(plot(), at="device=nvme0n1&op=write&phase=disk") as page:
        assert page.text("#timeline h2") == "Timeline: writes only, disk time"
        assert not page.all("#lanes .outlier")
        page.find("#reset").click()
        assert page.text("#timeline h2") == "Timeline" and page.all("#lanes .outlier")
        assert [page.chosen(name) for name in ("device", "op", "phase")] == ["all", "all", "total"]


@check
def long_names_are_shown_whole():
    for width in (1300, 320):
        with opened(*fleet(), at=f"device={NAMES[-1]}", width=width) as page:
            assert set(page.text("#device-lanes").splitlines()) == set(NAMES)
            assert NAMES[0] in page.text("#findings .touched button")
            assert page.run("return [...document.querySelectorAll('.lane > span, button')]"
                            ".filter((node) => node.scrollWidth > node.clientWidth)") == []
            assert page.run("return document.documentElement.scrollWidth") <= width
            room = page.find("#device").size["width"]
            page.run("arguments[0].style.maxWidth = 'none'", page.find("#device"))
            assert width == 320 or page.find("#device").size["width"] == room


@check
def a_lane_among_24_tells_of_its_own_disk_and_leads_to_it():
    with opened(*fleet(), at=f"device={NAMES[0]}", height=700) as page:
        for name in (NAMES[7], NAMES[20]):
            lines = page.hover(0.1, lane_of(page, name), 0, 0).splitlines()
            assert lines[1].startswith(f"{name}: p50"), lines
            assert any(line.startswith(f"{name.split(':')[0]}: CPU busy") for line in lines)
        assert page.top_of("#axis") == 0, "the times have left the screen"
        ActionChains(page.driver, 0).click().perform()
        assert page.chosen("device") == name and page.top_of("#map") == 0


@check
def the_findings_have_their_spans():
    with opened(plot()) as page:
        causes = [cause.text for cause in page.all("#findings .cause")]
        assert len(page.all("#spans .span")) == len(causes) > 2
        for i, cause in enumerate(causes, 1):
            tip = page.hover(0.5, f"#spans .span:nth-child({i})", 0, 0)
            assert cause in tip.splitlines()[-1], tip
        stall = page.find(f"{lane_of(page, SHOWN)} .span").rect
        assert stall["x"] < page.find("#lanes .stuck").rect["x"] < stall["x"] + stall["width"]
        assert not page.all(f"{lane_of(page, 'nvme5n1')} .span")


@check
def the_keyboard_and_a_finger_read_the_lanes_and_zoom():
    with opened(plot()) as page:
        page.run("arguments[0].focus()", page.find("#lanes"))
        first = page.press(Keys.HOME, Keys.DOWN, Keys.DOWN).splitlines()
        assert first[0].startswith("00:00:00 to") and first[1].startswith("nvme2n1: p50")
        assert page.press(Keys.RIGHT).startswith(first[0][-8:])
        page.press(Keys.ENTER)
        assert page.chosen("device") == "nvme2n1" and page.has_focus("#heatmap")
        assert page.view()[0] == 0 and page.view()[1] < 60
    with opened(plot(), width=390, height=800, phone=True) as page:
        assert "16 stuck" in page.tap("#lanes .stuck") and page.view() == [0, PLOT_SECONDS]
        page.run("window.clicks = 0; onclick = () => clicks++")
        page.tap("#lanes .stuck")
        start, end = page.view()
        assert 230 < start < 241 < end < 250 and page.chosen("device") == SHOWN
        assert page.run("return clicks") == 0, "the tap also hit what the zoom brought under it"


@check
def a_double_click_zooms_in_on_a_lane_and_out_on_the_heat_map():
    def click_twice():
        """On a busy machine, the browser may find the clicks too far apart for its own event."""
        ActionChains(page.driver, 0).click().click().perform()
        page.run("byId('heatmap').dispatchEvent(new MouseEvent('dblclick'))")

    with opened(plot(), height=800) as page:
        page.hover(0.5, "#lanes .stuck", 0, 0)
        click_twice()
        assert page.view()[0] > 230
        page.hover(0.2)
        click_twice()
        assert page.view() == [0, PLOT_SECONDS]


@check
def errors_moving_pressure_and_a_gap_are_in_the_lanes():
    with opened(all_ops(), at=f"a={span(120, 130)}") as page:
        assert page.table("#hosts table")["memory pressure"][0] in ("14%", "15%")
        heights = page.run("return arguments[0].map((bar) => bar.getBBox().height).filter(Boolean)",
                           page.all("#host-lanes .lane:nth-child(3) .share"))
        assert len(heights) > 5 and heights == sorted(set(heights))
        assert "memory pressure 19%" in page.run("return describeMoment(momentAt(arguments[0]))[3]",
                                                 int(span(129, 130).split("-")[0]))
        assert "errors" in page.hover(0.5, "#lanes .failed", 0, 0)
        assert "20 s gap" in page.find("#headings").get_attribute("textContent")
