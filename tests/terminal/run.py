#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""iolat watch and iolat run as processes, on a fake host. Arguments name the checks to run."""

import importlib
import signal
import subprocess

from host.checks import run_checks
from host.machine import TOP

# Under nohup or in a shell's background, iolat would inherit these as ignored.
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    signal.signal(number, signal.SIG_DFL)
subprocess.run(["make", "-s", "-j2", "build/fake-iolat"], cwd=TOP, check=True)
for module in ("watching", "running"):
    importlib.import_module(module)
run_checks("terminal")
