#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""
What reads recordings: reports, pictures and the page. Arguments name the checks to run.
With --oldest-sqlite first, the tool runs on Debian 11's SQLite, which is also that of RHEL 9.
With --firefox first, the page's checks use Firefox instead of Chromium.
With --plant first, the incident of "make demo" is recorded in a guest, and not replayed.
"""

import importlib
import os
import subprocess
import sys

from host.checks import run_checks
from host.machine import TOP, script

subprocess.run(["make", "-s", "-j2", "tool", "build/generate", "build/sanitized/iolat"], cwd=TOP,
               check=True)
label = "recordings"
if sys.argv[1:2] == ["--oldest-sqlite"]:
    del sys.argv[1]
    label = "oldest_sqlite"
    os.environ["LD_LIBRARY_PATH"] = folder = f"{script('oldest')}/sqlite"
    assert folder in subprocess.check_output(["ldd", TOP / "build/generate"], text=True)
if sys.argv[1:2] == ["--firefox"]:
    del sys.argv[1]
    label = os.environ["IOLAT_BROWSER"] = "firefox"
if sys.argv[1:2] == ["--plant"]:
    del sys.argv[1]
    label = os.environ["IOLAT_PLANT"] = "planted_demo"
MODULES = ("replays", "released", "programs", "commands", "safety", "clocks", "damage", "formats",
           "pictures", "pasting", "waits", "why", "why_at_scale", "names", "page", "page_findings",
           "page_controls", "page_timeline", "page_media")
# The page's modules import Selenium, which "make check" does not install.
for module in sys.argv[1:] if sys.argv[1:] and set(sys.argv[1:]) <= set(MODULES) else MODULES:
    importlib.import_module(module)
run_checks(label)
