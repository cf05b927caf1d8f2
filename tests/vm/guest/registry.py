# SPDX-License-Identifier: GPL-2.0
"""Declaring scenarios. The host reads the declarations, and the guest runs them."""

import importlib
import os
import threading
from collections import namedtuple
from contextlib import ExitStack, contextmanager

STOCK = ("5.10", "6.1", "6.12", "newest")
KERNELS = (*STOCK, "debug")
USUAL = ("6.1", "6.12", "debug")
# 5.10 shows no requests in flight, and no partitions.
NEWER = STOCK[1:]
# For what does not depend on the kernel.
ONE = ("6.12",)
# These run only when asked for, and then what 6.12 does.
LIKE_ONE = ("rt", "arm64-guest", "6.12.95", "cfi")
# A guest on the exact clock can have this many possible CPUs, of which one is present.
MANY_CPUS = 255

SEED = int(os.environ.get("SEED", 1))
SOAK_SECONDS = int(os.environ.get("SOAK_SECONDS", 20))

Scenario = namedtuple("Scenario", "name run kernels exact_clock load cpus possible_cpus")
declared = {}
cleanups = ExitStack()
thread = threading.local()


class Lacking(Exception):
    """The kernel has no such driver or feature. Only a vendor's kernel may lack one."""


def is_vendors(kernel):
    """scripts/kernel gives such a name to the kernel in a folder."""
    return kernel.startswith("vendor-")


def scenario(kernels=KERNELS, exact_clock=False, load=True, cpus=1, possible_cpus=None):
    """
    The kernels are those that CI runs it on. A vendor's kernel runs it whatever they are, so it
    says with needs() what it cannot do without.

    Unless load is false, it starts with iolat freshly loaded. A second emulated CPU makes a guest
    half as slow again, so it is online only for the scenarios that ask, and on the debug kernel.
    With exact_clock, the guest counts instructions as nanoseconds, so the host's load is no matter.
    """
    def declare(run):
        name = f"{run.__module__.split('.')[-1]}.{run.__name__}"
        declared[name] = Scenario(name, run, kernels, exact_clock, load, cpus,
                                  possible_cpus or max(cpus, 2))
        return run
    return declare


def load_file(name):
    importlib.import_module(f"scenarios.{name}")


def defer(function, *args):
    """Call it when the scenario or the thread's scope ends, in reverse order."""
    getattr(thread, "cleanups", cleanups).callback(function, *args)


@contextmanager
def scope():
    try:
        with ExitStack() as thread.cleanups:
            yield
    finally:
        del thread.cleanups
