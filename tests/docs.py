#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The manual stays short, and every link in it leads somewhere."""

import re

from host.checks import check, run_checks
from host.machine import TOP

MAX_WORDS = 18000
README = TOP / "README.md"
PAGES = sorted((TOP / "docs").glob("*.md"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """Returns the anchors that GitHub makes of the page's headings."""
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose(page), re.M)}


def links(page):
    """Yields the file and the anchor, which may be empty, of each link within the project."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


@check
def the_manual_is_short():
    """Words are counted as by "cat docs/*.md | wc -w"."""
    words = sum(len(page.read_text().split()) for page in PAGES)
    assert 0 < words <= MAX_WORDS, f"the manual has {words} words"


@check
def every_link_has_its_file_and_its_heading():
    broken = [f"{page.name} links to {target}#{anchor}"
              for page in (README, *PAGES) for target, anchor in links(page)
              if not target.exists() or anchor and anchor not in anchors(target)]
    assert not broken, broken


@check
def the_readme_links_to_every_page():
    missing = set(PAGES) - {target for target, _ in links(README)}
    assert not missing, missing


run_checks("docs")
