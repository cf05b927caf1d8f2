# SPDX-License-Identifier: GPL-2.0
"""Declaring scenarios. The host reads the declarations, and the guest runs them."""

import importlib
from collections import namedtuple
from contextlib import ExitStack

STOCK = ("5.10", "6.1", "6.12", "newest")
KERNELS = (*STOCK, "debug")
USUAL = ("6.1", "6.12", "debug")
# 5.10 shows no requests in flight, and no partitions.
NEWER = STOCK[1:]
# For what does not depend on the kernel.
ONE = ("6.12",)

Scenario = namedtuple("Scenario", "name run kernels exact_clock load")
declared = {}
cleanups = ExitStack()


def scenario(kernels=KERNELS, exact_clock=False, load=True):
    """Unless load is false, it starts with iolat freshly loaded."""
    def declare(run):
        name = f"{run.__module__.split('.')[-1]}.{run.__name__}"
        declared[name] = Scenario(name, run, kernels, exact_clock, load)
        return run
    return declare


def load_file(name):
    importlib.import_module(f"scenarios.{name}")


def defer(function, *args):
    """Call it when the scenario ends, in reverse order."""
    cleanups.callback(function, *args)
