# SPDX-License-Identifier: GPL-2.0
"""A reader of the report's page, and the recording that most of its checks share."""

import atexit
import functools
import itertools
import os
import re
from contextlib import ExitStack, contextmanager

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from browser import BROWSERS
from common import MARKUP, START, WORK, generate, iolat

LEFT, RIGHT = 56, 8  # the margins of the heat map
SHOWN = MARKUP.replace("\x1b", "\\x1b")
PLOT_SECONDS = 360
serials = itertools.count()


@functools.cache
def plot():
    """
    The plot that generate.c describes, with MARKUP as the name of the second disk and of the
    backup. I/O in flight is unknown in second 200, and 00:04:40 to 00:05:00 is a gap.
    """
    generate("plot.db", 340, 6, "-p", "-i", 1, "-u", 200, "-j", "280:20", "-n", MARKUP)
    return "plot.db"


@functools.cache
def all_ops():
    """The plot with every op. Its second 110 is midnight, and 20 s are missing after second 179."""
    generate("ops.db", 230, 2, "-p", "-a", "-s", START - 110, "-j", "180:20")
    return "ops.db"


def span(first, end):
    """Seconds of a made-up recording, as the page's address has them."""
    return f"{1000 * (START + first)}-{1000 * (START + end)}"


def seconds(clock):
    return functools.reduce(lambda total, part: 60 * total + float(part), clock.split(":"), 0)


def number(text):
    return float(text.replace(",", ""))


def is_shown(ns, text):
    """Does the text begin with that time, to three digits?"""
    value, unit, *_ = text.split()
    shown = float(value) * {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}[unit]
    return abs(shown - ns) <= 0.501 * 10 ** (len(str(round(ns))) - 3)


class Page:
    def __init__(self, browser):
        self.browser = browser
        self.driver = browser.driver

    def run(self, script, *args):
        """As a script of the page's own, since Firefox hides the page's constants from others."""
        return self.driver.execute_script(
            "const [text, ...args] = arguments, node = document.createElement('script');"
            "node.text = `window.probe = function () {${text}}`; document.head.append(node);"
            "node.remove(); return window.probe(...args)", script, *args)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).text

    def rows(self, selector):
        return self.run("return [...arguments[0].rows].slice(1).map((row) =>"
                        "[...row.cells].map((cell) => cell.innerText.replaceAll('\xa0', ' ')))",
                        self.find(selector))

    def table(self, selector):
        """The words of each row's cells, by its first cell."""
        return {name: values for name, *values in self.rows(selector)}

    def figures(self):
        return self.table("#figures")

    def phases(self):
        """For each device and heading, the figure and then its baseline."""
        titles = [title.text.strip() for title in self.all("#phases th")[1:]]
        return {name: dict(zip(titles, (cell.split("\n") for cell in cells)))
                for name, cells in self.table("#phases").items()}

    def who(self):
        return [self.table(f"#who > :nth-child({n + 1}) table")
                for n in range(len(self.all("#who table")))]

    def count(self, side=0):
        return number(self.figures()["I/Os"][side])

    def ranges(self):
        return [re.search(r"(\d\d:\d\d:[\d.]+) to (?:\S+ )?(\d\d:\d\d:[\d.]+)",
                          heading.text).groups() for heading in self.all("#ranges p:first-child")]

    def view(self):
        """The seconds at which the heat map begins and ends."""
        return [ms / 1000 - START for ms in self.run("return [state.view.start, state.view.end]")]

    def point(self, actions, across, selector="#heatmap", left=LEFT, right=RIGHT, down=0):
        """At a fraction of the plot's width, and some pixels below its middle."""
        target = self.find(selector)
        self.run("arguments[0].scrollIntoView({block: 'center'})", target)
        width = target.size["width"]
        return actions.move_to_element_with_offset(
            target, round(left + across * (width - left - right) - width / 2), down)

    def hover(self, *where, **more):
        """The pointer wavers, as scrolling may have brought the target to where it already is."""
        actions = self.point(ActionChains(self.driver, 0), *where, **more)
        actions.move_by_offset(0, 1).move_by_offset(0, -1).perform()
        return self.text("#tooltip")

    def click(self, field, across):
        self.find(f"#drag [value={field}]").click()
        self.point(ActionChains(self.driver, 0), across).click().perform()

    def drag(self, field, start, end):
        self.find(f"#drag [value={field}]").click()
        actions = self.point(ActionChains(self.driver, 0), start).click_and_hold()
        self.point(actions, end).release().perform()
        return self.ranges()

    def tap(self, selector, across=0.5, down=0.5):
        x, y = self.run("arguments[0].scrollIntoView({block: 'center'});"
                        "const {left, top, width, height} = arguments[0].getBoundingClientRect();"
                        "return [left + arguments[1] * width, top + arguments[2] * height]",
                        self.find(selector), across, down)
        actions = ActionBuilder(self.driver, PointerInput("touch", "finger"), duration=0)
        actions.pointer_action.move_to_location(round(x), round(y)).pointer_down().pointer_up()
        actions.perform()
        return self.text("#tooltip")

    def press(self, *keys, shift=False):
        actions = ActionChains(self.driver, 0)
        if shift:
            actions.key_down(Keys.SHIFT)
        actions.send_keys(*keys).key_up(Keys.SHIFT).perform()
        return self.text("#tooltip")

    def has_focus(self, selector):
        return self.driver.switch_to.active_element == self.find(selector)

    def top_of(self, selector):
        """In the window."""
        return round(self.run("return arguments[0].getBoundingClientRect().top",
                              self.find(selector)))

    def type_range(self, field, start, end):
        for name, text in (("from", start), ("to", end)):
            self.find(f"#{name}").clear()
            self.find(f"#{name}").send_keys(text)
        self.find(f"#typed [value={field}]").click()

    def choose(self, name, text):
        Select(self.find(f"#{name}")).select_by_visible_text(text)

    def chosen(self, name):
        return Select(self.find(f"#{name}")).first_selected_option.text

    def wait_until(self, condition):
        WebDriverWait(self.driver, 60, 0.02).until(lambda _: condition())

    def resize(self, width=1300, height=2000, phone=False, theme="light"):
        self.browser.emulate(width, height, phone, theme)
        self.wait_until(lambda: phone or self.run("return innerWidth") == width)
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")


@functools.cache
def shared_browser():
    stack = ExitStack()
    atexit.register(stack.close)
    return BROWSERS[os.environ.get("IOLAT_BROWSER", "chromium")](stack)


@functools.cache
def report_of(*args, zone="UTC"):
    path = WORK / f"report-{next(serials)}.html"
    iolat("report", "-f", *args, "-o", path, zone=zone)
    assert path.stat().st_size <= 10 << 20
    return path


@contextmanager
def opened(*args, at="", zone="UTC", **screen):
    """The report of a recording, with "at" after the # of its address."""
    page = Page(shared_browser())
    page.driver.get("about:blank")
    page.browser.take_faults()
    page.resize(**screen)
    page.driver.get(f"{report_of(*args, zone=zone).as_uri()}#{at}")
    try:
        yield page
    finally:
        page.run("sessionStorage.clear()")
    assert page.browser.take_faults() == []
    assert page.run("return performance.getEntriesByType('resource')") == []
    assert not page.all("img"), "a name became markup"
