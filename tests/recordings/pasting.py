# SPDX-License-Identifier: GPL-2.0
"""What the tool prints is safe to show, and means the same wherever it is pasted."""

import functools
import json
import os
import re
import subprocess

from common import WORK, attempt, generate, iolat, reports
from host.checks import check
from host.machine import TOP

BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"
CHANGE = 1792890000  # 2026-10-25 01:00 UTC, when Berlin's clocks go back from 03:00 to 02:00
CONTROLS = "\x1b\x7f\x85\x9b\u061c\u200f\u2028\u202e\u2066"
NAME = f"a'\\{CONTROLS}z"
SHOWN = "a'\\" + "".join(f"\\x{byte:02x}" for byte in CONTROLS.encode()) + "z"


def paste(command, zone="UTC"):
    return subprocess.check_output(["bash", "-c", command], cwd=WORK, text=True, env={
        "PATH": f"{TOP}/build/sanitized:{os.environ['PATH']}", "TZ": zone})


def page_data(*args, **options):
    page = iolat("report", "-o", "-", *args, **options)
    return json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page, re.S)[1])


@check
def commands_and_headings_tell_the_two_hours_apart():
    headings = set()
    for name, start in (("summer.db", CHANGE - 2400), ("winter.db", CHANGE + 1200)):
        generate(name, 120, 4, "-p", "-s", start)
        finding, = reports("why", "-f", name, zone=BERLIN)[0]["findings"]
        assert page_data("-f", name, zone=BERLIN)["why"]["findings"][0]["command"] == \
            finding["command"]
        for zone in (BERLIN, "UTC", "<+0530>-5:30"):
            top = json.loads(paste(f"{finding['command']} -j", zone))
            assert (top["from"], top["time"]) == (finding["from"], finding["to"]), (zone, top)
        headings |= set(re.findall(r"(?m)^(\S+) to ", iolat("why", "-f", name, zone=BERLIN)))
    assert headings == {"02:21:00+0200", "02:21:00+0100"}, headings
    both = ("-f", "summer.db", "-f", "winter.db")
    assert "From 2026-10-25 02:20:00 CEST to 02:22:00 CET" in iolat(*both, zone=BERLIN)
    hint = attempt(*both, "--from", "2027-01-01", zone=BERLIN).stderr
    first, last = re.search(r"runs from (\S+) to (\S+)", hint).groups()
    assert reports(*both, "--from", first, "--to", last, zone="EST5") == reports(*both)


@functools.cache
def named_files():
    """The name is a host's, a disk's, a model's, a cgroup's, a process's and a file's."""
    generate("waits-named.db", 40, 2, "-w", "-n", NAME, "-h", NAME)
    generate("plot-named.db", 260, 2, "-p", "-n", NAME, "-h", f"{NAME}2")
    return "-f", "waits-named.db", "-f", "plot-named.db"


@check
def no_output_has_the_controls_of_a_name():
    files = named_files()
    tables = ("-v", "-w", "list", "slow --phase full", "slow --op fsync", "top --by process", "why",
              "diff 00:00..00:00:10 00:00:10..00:00:20")
    for command in (*tables, *(f"{each} -j" for each in tables), "-H", "heatmap --by device",
                    "heatmap --by device -o -", "export prometheus", "report -o -", f"{NAME}x"):
        result = attempt(*command.split(" "), *files)
        output = result.stdout + result.stderr
        assert not set(output) & set(CONTROLS), (command, output)
        assert r"\u202e" in output or r"xae" in output, (command, output)
    assert NAME in [device["name"] for device in reports("-f", "plot-named.db")[0]["devices"]]
    assert SHOWN in iolat("list", "-f", "plot-named.db")
    command, = (each["command"] for each in reports("why", "-f", "plot-named.db")[0]["findings"]
                if each["device"] == NAME)
    assert "stuck" in paste(command)
