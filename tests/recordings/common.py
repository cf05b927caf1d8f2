# SPDX-License-Identifier: GPL-2.0
"""The tool under the sanitizers, and recordings for it to read."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import tempfile
import xml.etree.ElementTree as ElementTree
from pathlib import Path

from host.machine import TOP, Guest, script
from host.stored import unpack

START = 1798156800  # 2026-12-25 00:00 UTC, where a made-up recording begins
STORED_STALL = 1798737471.3  # what tests/demo/incident.py printed for the stored incident.db
MARKUP = "</script><img src=x onerror=alert(1)><!--&amp;\"'\x1b[31m"
WORK = Path(tempfile.mkdtemp(prefix="iolat-recordings."))
atexit.register(shutil.rmtree, WORK)


def attempt(*args, zone="UTC"):
    return subprocess.run([TOP / "build/sanitized/iolat", *map(str, args)], cwd=WORK, text=True,
                          capture_output=True, env={**os.environ, "TZ": zone})


def iolat(*args, **options):
    result = attempt(*args, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def fails(status, words, *args):
    result = attempt(*args)
    assert (result.returncode, result.stdout) == (status, "") and words in result.stderr, result


def copy_tool(folder):
    """Copy both programs to where another user can run them, and return the path of iolat."""
    shutil.copy(TOP / "build/iolat-analyze", folder)
    return shutil.copy(TOP / "build/iolat", folder)


def reports(*args, **options):
    return [json.loads(line) for line in iolat(*args, "-j", **options).splitlines()]


def counts(*args):
    """The I/Os of each device, over all the reports."""
    total = {}
    for device in (device for report in reports(*args) for device in report["devices"]):
        total[device["name"]] = total.get(device["name"], 0) + sum(
            device[op]["count"] for op in ("read", "write"))
    return total


def generate(name, seconds, disks, *flags):
    """Returns the number of I/Os, as the generator counted them."""
    return int(subprocess.check_output(
        [TOP / "build/generate", *map(str, (name, seconds, disks, *flags))], cwd=WORK))


@functools.cache
def hours():
    """hours.db, which is long enough to have its minutes and hours merged."""
    return generate("hours.db", 7440, 3, "-n", MARKUP)


@functools.cache
def incident():
    """incident.db, the recording of "make demo". Returns when its stall began."""
    if "IOLAT_PLANT" not in os.environ:
        unpack("incident", WORK)
        return STORED_STALL
    script("build-module", "6.12")
    guest = Guest("6.12", "incident", exact_clock=True)
    lines = list(guest.run("python3 -B /iolat/tests/demo/incident.py", keep=WORK))
    assert not guest.problems, guest.problems + lines
    return json.loads(lines[-1])["stall"]


class Picture:
    def __init__(self, *args):
        self.root = ElementTree.fromstring(iolat("heatmap", "-o", "-", *args))
        self.cells = [{**rect.attrib, "title": rect[0].text} for rect in self.root.iter()
                      if "data-count" in rect.attrib]
        self.total = sum(int(cell["data-count"]) for cell in self.cells)
        self.texts = [node.text for node in self.root.iter() if node.tag.endswith("}text")]

    def marks(self, kind):
        return [node for node in self.root.iter() if node.get("class") == kind]
