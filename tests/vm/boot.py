#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Run one shell command in a throwaway guest. The checkout is at /iolat there."""

import argparse
import sys

from host.machine import Guest, kernel_named, script

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--kernel", default="6.12", type=kernel_named, metavar="NAME|FOLDER")
parser.add_argument("--exact-clock", action="store_true", help="count instructions as ns")
parser.add_argument("--cpus", type=int, default=2)
parser.add_argument("--possible-cpus", type=int)
parser.add_argument("--patience", type=int, default=300, help="seconds it may be silent for")
parser.add_argument("--keep", metavar="FOLDER", help="where to copy what it leaves in /out")
parser.add_argument("command")
args = parser.parse_args()

script("build-module", args.kernel)
guest = Guest(args.kernel, f"boot-{args.kernel}", args.exact_clock, args.cpus, args.possible_cpus)
for line in guest.run(args.command, args.patience, args.keep):
    print(line, flush=True)
sys.exit("\n".join(guest.problems) or 0)
