# SPDX-License-Identifier: GPL-2.0
"""Moving about the report's page: its address, the pointer and the keyboard."""

import re

from selenium.webdriver import ActionChains, Keys

from common import counts, hours
from formats import FORMAT_1
from host.checks import check
from page_reader import PLOT_SECONDS, all_ops, number, opened, plot, span
from waits import between


def in_plot(first, end):
    return sum(counts("-f", plot(), *between(first, end)).values())


@check
def the_menus_agree_with_the_figures_after_back():
    with opened(plot()) as page:
        page.choose("device", "nvme2n1")
        # A page with this handler is loaded afresh by Back, and the browser then restores forms.
        page.run("onunload = () => {}")
        page.driver.get("about:blank")
        page.driver.back()
        assert page.chosen("device") == "nvme2n1"
        assert page.count() == counts("-f", plot())["nvme2n1"]


@check
def the_address_keeps_the_view():
    def seen():
        return page.view(), page.ranges(), page.figures(), [
            page.chosen(name) for name in ("device", "op", "phase")]

    with opened(plot()) as page:
        whole = seen()
        page.drag("view", 0.1, 0.6)
        assert seen() != whole
        page.driver.back()
        page.wait_until(lambda: seen() == whole)

        page.drag("view", 0.1, 0.6)
        for name, text in (("device", "nvme0n1"), ("op", "write"), ("phase", "disk")):
            page.choose(name, text)
        page.drag("a", 0.1, 0.3)
        page.drag("b", 0.5, 0.7)
        chosen, address = seen(), page.driver.current_url
        page.driver.refresh()
        assert seen() == chosen
    with opened(plot(), at=address.split("#")[1]) as page:
        assert seen() == chosen and not page.text("#unfit")
    with opened(plot(), at="device=gone&op=length&phase=&view=1-2&a=x&b=9-&finding=99") as page:
        assert seen() == whole
        assert "device=gone, op=length, view=1-2 and 3 more" in page.text("#unfit")


@check
def a_shared_address_opens_at_its_view():
    with opened(plot(), at=f"a={span(60, 85)}", height=600) as page:
        assert page.top_of("#map") == 0
    with opened(plot(), height=600) as page:
        assert page.top_of("#map") > 600
        page.driver.get(f"{page.driver.current_url}device=nvme2n1")
        page.wait_until(lambda: page.top_of("#map") == 0)


@check
def the_range_in_a_heading_gives_the_same_figures_when_typed():
    """The columns of this recording are half a second long, and do not end at whole seconds."""
    with opened(FORMAT_1) as page:
        for first, length in ((3, 1), (40, 2), (7, 5)):
            page.run("arguments[0].focus()", page.find("#heatmap"))
            page.press(Keys.HOME, Keys.RIGHT * first)
            page.press(Keys.RIGHT * length, shift=True)
            page.press("a")
            (start, end), = page.ranges()
            figures = page.figures()
            assert page.find("#from").get_property("value") == start
            page.press(Keys.ESCAPE)
            page.type_range("a", start, end)
            assert page.figures() == figures and page.ranges() == [(start, end)]
            assert page.count() == counts("-f", FORMAT_1, "--from", start, "--to", end)["vg0-data"]


@check
def a_stray_click_keeps_a_and_escape_returns_to_the_whole_range():
    with opened(plot(), at=f"view={span(30, 200)}&a={span(60, 85)}") as page:
        page.click("a", 0.8)
        assert page.ranges() == [("00:01:00", "00:01:25")]
        page.press(Keys.ESCAPE)
        assert page.ranges() == [("00:00:00", "00:06:00")] and page.view() == [0, PLOT_SECONDS]


@check
def a_zoom_is_what_was_dragged_and_the_legend_fits_the_cells():
    hours()
    # The stall is in second 5580. The page has seconds around it, and minutes farther off.
    for first, is_coarse in ((5575, False), (5635, True)):
        with opened("hours.db", at=f"view={span(5500, 5700)}") as page:
            page.drag("view", (first + 0.5 - 5500) / 200, (first + 10.5 - 5500) / 200)
            start, end = page.view()
            # A pixel is 0.17 s.
            assert abs(start - first - 0.5) < 0.2 and abs(end - first - 10.5) < 0.2, (start, end)
            assert ("no finer columns" in page.text("#ranges")) == is_coarse

    with opened("hours.db", at=f"view={span(5570, 5700)}") as page:
        tips = page.run("return plot.groups.flatMap((group) => "
                        "plot.rows.map((row) => describeCell(group, row)[1]))")
        rates = [number(rate) for rate in re.findall(r"([\d,.]+) a second", " ".join(tips))]
        assert [min(rates), max(rates)] == [
            number(page.text(end)) for end in ("#scale-low", "#scale-high")]
        assert re.search(r"[\d,]+ I/Os, [\d,.]+ a second", page.hover(0.9, down=100))


@check
def b_is_never_compared_with_itself_nor_lost():
    with opened(plot()) as page:
        page.type_range("b", "00:01:00", "00:01:25")
        assert "without B" in page.text("#ranges")
        inside = in_plot(60, 85)
        assert (page.count(0), page.count(1)) == (in_plot(0, PLOT_SECONDS) - inside, inside)
        page.type_range("a", "00:00:50", "00:01:30")
        assert (page.count(0), page.count(1)) == (in_plot(50, 90) - inside, inside)

        ranges = page.ranges()
        for field, across in (("b", 0.5), ("a", 0.7), ("view", 0.9)):
            page.click(field, across)
        page.point(ActionChains(page.driver, 0), 0.5).double_click().perform()
        page.point(ActionChains(page.driver, 0), 0.5, "#lanes svg", 0, 0).click().perform()
        assert page.ranges() == ranges and page.view() != [0, PLOT_SECONDS]


@check
def the_keyboard_moves_zooms_reads_and_selects():
    with opened(plot()) as page:
        page.run("arguments[0].focus()", page.find("#reset"))
        tip = page.press(Keys.TAB)
        assert page.has_focus("#heatmap")
        assert "00:04:02 to 00:04:03" in tip and ": 16 I/Os" in tip
        assert "16 stuck" in page.press(Keys.LEFT)
        assert page.press(Keys.DOWN) != page.press(Keys.DOWN)

        page.press(Keys.HOME, Keys.PAGE_DOWN)
        page.press(Keys.RIGHT * 4, shift=True)
        page.press("a", Keys.PAGE_DOWN, "b")
        assert page.ranges() == [("00:00:10", "00:00:15"), ("00:00:24", "00:00:25")]
        page.press(Keys.ESCAPE, "+")
        assert page.ranges() == [("00:00:00", "00:03:00")]
        assert "00:03:00 to 00:03:01" in page.press(Keys.END, Keys.RIGHT)
        assert page.view() == [90, 270]
        page.press(Keys.LEFT * 2, shift=True)
        page.press(Keys.ENTER)
        assert page.view() == [178, 181]
        page.press("-")
        assert page.view()[1] - page.view()[0] == 6

        page.press(Keys.TAB, "0:01", Keys.TAB, "2026-12-25 00:01:25", Keys.ENTER)
        assert page.view() == [60, 85]


@check
def a_range_that_is_typed_wrong_is_refused():
    with opened(plot()) as page:
        for start, end, words in (("soon", "00:02", "Type each time as"),
                                  ("00:01", "25:61", "Type each time as"),
                                  ("00:02", "2026-12-25 00:01", "must end after"),
                                  ("00:02:15", "00:02:05", "must end after"),
                                  ("03:00", "04:00", "This page has only")):
            page.type_range("view", start, end)
            assert words in page.text("#typed-fault") and page.view() == [0, PLOT_SECONDS]
    with opened(all_ops()) as page:
        for start, end in (("23:59:15", "23:59:05"), ("00:00:10", "23:59:55")):
            page.type_range("view", start, end)
            assert "must end after" in page.text("#typed-fault")
        page.type_range("view", "23:59:55", "00:30")
        assert page.view() == [-5, 140]
