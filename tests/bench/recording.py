# SPDX-License-Identifier: GPL-2.0
"""The size of a recording, and what reading it costs. Runs on the host."""

import os
import subprocess
import tempfile

from figures import figure, finish

DISKS = 24
DAY = 86400


def measure(command, recording, *options):
    """The best of three in ms, and the peak memory in MiB."""
    runs = [subprocess.run(["time", "-f", "%e %M", "build/iolat", command, "-f", recording,
                            *options], check=True, text=True, capture_output=True).stderr.split()
            for _ in range(3)]
    return min(1000 * float(run[-2]) for run in runs), max(int(run[-1]) / 1024 for run in runs)


print(f"A made-up day of 1 s intervals for {DISKS} busy disks, on this machine")
with tempfile.TemporaryDirectory(dir="build") as folder:
    for name, seconds in (("day", DAY), ("tenth", DAY // 10)):
        subprocess.run(["build/generate", f"{folder}/{name}", str(seconds), str(DISKS)], check=True,
                       stdout=subprocess.DEVNULL)
    figure("bytes for each disk and interval", os.path.getsize(f"{folder}/day") / DAY / DISKS, 600)
    for command, output in (("heatmap", f"{folder}/out.svg"), ("report", f"{folder}/out.html")):
        tenth, _ = measure(command, f"{folder}/tenth", "-o", output)
        time, memory = measure(command, f"{folder}/day", "-o", output)
        figure(f"iolat {command}, in ms", time, 10000)
        figure("  as a percentage of the time for a tenth", 100 * time / tenth, 1000)
        figure("  peak memory, in MiB", memory, 200)
        figure("  its file, in KiB", os.path.getsize(output) / 1024,
               10 * 1024 if command == "report" else None)
    time, memory = measure("why", f"{folder}/day")
    figure("iolat why, in ms", time, 5000)
    figure("  peak memory, in MiB", memory, 200)
    subprocess.run(["build/generate", f"{folder}/wide", "3600", "240"], check=True,
                   stdout=subprocess.DEVNULL)
    time, memory = measure("why", f"{folder}/wide")
    figure("iolat why on an hour of 240 disks, in ms", time, 8000)
    figure("  peak memory, in MiB", memory, 32)
finish()
