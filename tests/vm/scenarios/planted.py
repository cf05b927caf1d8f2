# SPDX-License-Identifier: GPL-2.0
"""Faults that must fail a run. They run on no kernel unless host/selftest.py asks."""

import time

from guest.registry import scenario
from guest.system import equal, load_rig, modprobe, write


@scenario(())
def wrong_result():
    equal(1, 2)


@scenario(())
def missing_driver():
    modprobe("no_such_driver")


@scenario(())
def warning():
    load_rig("fault", "plant=warning")


@scenario(())
def report():
    load_rig("fault", "plant=report")


@scenario(())
def leak():
    load_rig("fault", "plant=leak")


@scenario(())
def power_cut():
    write("/proc/sysrq-trigger", "o")
    time.sleep(100)


@scenario(())
def hang():
    time.sleep(100)
