# SPDX-License-Identifier: GPL-2.0
"""Printing figures and holding them to their targets."""

import sys

# The instructions a second of the core in which every share of a CPU is given.
CORE_SPEED = 4e9

missed = []


def figure(name, value, target=None):
    verdict = ""
    if target is not None:
        verdict = f"  (at most {target}: {'met' if round(value) <= target else 'MISSED'})"
        missed.extend([name] if round(value) > target else [])
    print(f"  {name:58}{round(value):7}{verdict}", flush=True)


def core_share(name, instructions_per_s, target=None):
    """The target is in millions of instructions a second."""
    figure(f"millions of instructions a second, {name}", instructions_per_s / 1e6, target)
    print(f"    that is {instructions_per_s / CORE_SPEED:.2%} of a core that runs "
          f"{CORE_SPEED / 1e6:,.0f} million")


def finish():
    sys.exit(f"missed: {', '.join(missed)}" if missed else 0)
