#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Run the guest scenarios whose names hold one of the words, or all of them."""

import argparse
import sys

from guest import registry
from host.guests import guest_jobs
from host.jobs import run_jobs
from host.machine import kernel_named

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--kernel", action="append", type=kernel_named, metavar="NAME|FOLDER")
parser.add_argument("words", nargs="*", default=[""])
args = parser.parse_args()

jobs = [job for kernel in args.kernel or registry.USUAL
        for job in guest_jobs(kernel, lambda name: any(word in name for word in args.words))]
if not jobs:
    sys.exit("no scenario matches; they are named FILE.FUNCTION, after tests/vm/scenarios")
sys.exit(not run_jobs(jobs))
