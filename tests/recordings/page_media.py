# SPDX-License-Identifier: GPL-2.0
"""The report's page on paper and on a phone."""

import re
import subprocess
import unicodedata
from collections import Counter

from browser import A4
from host.checks import check
from page_reader import opened, plot, span
from page_timeline import fleet

DPI = 72
ALARM = bytes.fromhex("c0210f")


class Paper:
    """What the page prints, with the browser's defaults."""

    def __init__(self, page):
        self.pdf = page.browser.pdf()
        boxes = self.convert("pdftotext", "-bbox", "-", "-").decode()
        self.words = [(word, float(right), float(bottom) - float(top))
                      for top, right, bottom, word in re.findall(
                          r'yMin="(\S+)" xMax="(\S+)" yMax="(\S+)">(.*)</word>', boxes)]
        pictures = self.convert("pdftoppm", "-r", DPI, "-")
        self.sheets = re.split(rb"P6\n\d+ \d+\n255\n", pictures)[1:]

    def convert(self, *command):
        return subprocess.check_output(list(map(str, command)), input=self.pdf)

    def warm_pixels(self):
        """Those with much more red than blue or green, which the heat map has most of."""
        colours = sum((Counter(zip(sheet[::3], sheet[1::3], sheet[2::3])) for sheet in self.sheets),
                      Counter())
        return sum(count for (red, green, _), count in colours.items() if red > green + 60)


@check
def the_page_prints_whole_and_readable():
    with opened(plot()) as page:
        plain = Paper(page)
    comparison = f"a={span(0, 170)}&b={span(170, 330)}"
    with opened(plot(), at=comparison) as page:
        light = Paper(page)
    with opened(plot(), at=comparison, theme="dark") as page:
        dark = Paper(page)
        assert page.find("#heatmap").size["width"] > 1000, "the screen kept the paper's layout"

    assert dark.sheets == light.sheets
    assert light.warm_pixels() > 0.9 * plain.warm_pixels() > 20000
    # In points, the paper is 595 wide and its margins are 34. Nothing is cut off or shrunk.
    assert max(right for _, right, _ in light.words) < 595 - 34
    assert min(height for _, _, height in light.words) > 7
    words = [word for word, _, _ in light.words]
    assert "cgroup" in words[words.index("began"):words.index("Where")]
    assert "00:04:00" in words[words.index("Timeline"):]
    # The timeline is on the last sheet. Its key has one mark of stuck I/O, and a lane the other.
    marks = [found.start() for found in re.finditer(re.escape(ALARM), light.sheets[-1])]
    rows_between = (marks[-1] - marks[0]) / (3 * A4[0] / 2.54 * DPI)
    assert rows_between > 30


@check
def each_sheet_of_a_long_timeline_has_its_times():
    with opened(*fleet()) as page:
        text = Paper(page).convert("pdftotext", "-layout", "-", "-").decode()
    text = unicodedata.normalize("NFKC", text)  # Firefox prints "fi" as a ligature
    sheets = text[text.index("Timeline"):].split("\f")
    with_lanes = [sheet for sheet in sheets if re.search("nvme|pressure", sheet)]
    assert len(with_lanes) > 1
    assert all("00:01:00" in sheet and "findings" in sheet for sheet in with_lanes), with_lanes


@check
def the_page_fits_a_phone():
    def tap(*where, **more):
        tip = page.tap(*where, **more)
        assert_on_screen("#tooltip")
        return tip

    def assert_on_screen(selector):
        box = page.find(selector).rect
        assert 0 <= box["x"] < box["x"] + box["width"] <= width, (selector, box)

    for width, tables in ((390, ("#who table",)), (320, ())):
        with opened(plot(), at=f"a={span(0, 60)}&b={span(60, 250)}", width=width, height=800,
                    phone=True) as page:
            assert page.run("return document.documentElement.scrollWidth") <= width
            for selector in ("#scale", "#figures", "#device", "#lanes .stuck", *tables):
                assert_on_screen(selector)
            assert "a second" in tap("#heatmap", down=0.75)
            assert re.search(r"A: [\d,]+ I/Os\nB: [\d,]+ I/Os", tap("#histogram", 0.2))
            assert "16 stuck" in tap("#lanes .stuck")


@check
def the_pictures_outlast_a_width_of_one_pixel():
    def pictures():
        return page.run("return [byId('heatmap').outerHTML, byId('histogram').outerHTML,"
                        " byId('device-lanes').outerHTML]")

    with opened(plot()) as page:
        before = pictures()
        page.resize(1)
        assert pictures() != before
        page.resize()
        assert pictures() == before


@check
def the_chosen_theme_outlasts_a_reload():
    def paper():
        return page.find("body").value_of_css_property("background-color")

    for theme in ("light", "dark"):
        with opened(plot(), theme=theme) as page:
            given = paper()
            page.find("#theme").click()
            chosen = paper()
            page.driver.refresh()
            assert paper() == chosen != given
