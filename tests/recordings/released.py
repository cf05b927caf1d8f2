# SPDX-License-Identifier: GPL-2.0
"""A recording of the last release gives today what that release makes of it."""

import subprocess
from itertools import product

from common import iolat
from guest.promises import assert_same_promise
from host.checks import check
from host.machine import script
from replays import HERE

SAMPLES = HERE / "format-1.db", HERE / "format-2.db"
REPORTS = ("", "20", "-v", "-lq", "-w vg0-data", "-w --fine disk0", "-r disk0", "--sum disk0 disk1",
           "--op write --percentiles 75,99.99", "--from 14:21:40 --to 14:21:50 5", "list", "slow",
           "top", "top --by offset", "top 30")
# Only the sample of format 2 has these figures.
LATER_REPORTS = ("--op fsync", "--phase full", "-w --phase admit nvme0n1", "slow --op fsync")


def assert_same(*commands, samples=SAMPLES):
    released = f"{script('released')}/build/iolat"
    for sample, command in product(samples, commands):
        words = command.split() + ([sample, sample] if "diff" in command else ["-f", sample])
        old = subprocess.check_output([released, *words], text=True, env={"TZ": "UTC"},
                                      stderr=subprocess.DEVNULL)
        assert_same_promise(f"{command} of {sample.name}", iolat(*words), old)


@check
def each_format_gives_the_released_json():
    assert_same(*(f"{report} -j" for report in (*REPORTS, "diff")))
    assert_same(*(f"{report} -j" for report in LATER_REPORTS), samples=SAMPLES[1:])


@check
def each_format_gives_the_released_fields_for_scripts():
    assert_same(*map(" ".join, product((*REPORTS, "diff"), ("-H", "-Hp"))))
    assert_same(*(f"{report} -Hp" for report in LATER_REPORTS), samples=SAMPLES[1:])


@check
def each_format_gives_the_released_metrics():
    assert_same("export prometheus", "export prometheus --with disk,queue,size,cgroup",
                "export prometheus --le 1ms,30ms vg0-data")
