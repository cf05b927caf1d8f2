# SPDX-License-Identifier: GPL-2.0
"""Printing figures and holding them to their targets."""

import sys

missed = []


def figure(name, value, target=None):
    verdict = ""
    if target is not None:
        verdict = f"  (at most {target}: {'met' if round(value) <= target else 'MISSED'})"
        missed.extend([name] if round(value) > target else [])
    print(f"  {name:58}{round(value):7}{verdict}", flush=True)


def finish():
    sys.exit(f"missed: {', '.join(missed)}" if missed else 0)
