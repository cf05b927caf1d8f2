# SPDX-License-Identifier: GPL-2.0
"""What 'make demo' runs in its guest."""

import subprocess

from guest.disks import NullDisk
from guest.load import fio
from guest.stacks import delay, linear, member, raid
from guest.system import MS, load_iolat


def show(command):
    print(f"\n$ {command}", flush=True)
    subprocess.run(command, shell=True, check=True)


fast = NullDisk(100000)
slow = NullDisk(8 * MS, hw_queue_depth=4)
slow.tune(scheduler="mq-deadline", nr_requests=64)
load_iolat()

print(f"{fast.name} takes 100 us for an I/O. {slow.name} takes 8 ms, and four at a time.")
show(f"iolat threshold {slow.name} 30ms")
print("\nRunning fio on both, with bursts that make a queue on the slow one...", flush=True)
fio(fast, {"iodepth": 2},
    {"filename": slow.node, "iodepth": 2},
    {"filename": slow.node, "iodepth": 16, "thinktime": "500ms", "thinktime_blocks": 16},
    rw="randrw", rwmixread=70, time_based=1, runtime=8)

show("iolat")
show(f"iolat -w {slow.name}")
show(f"iolat -w --bars --op read {fast.name}")
show("iolat -l")
show(f"iolat slow {slow.name} | head -n 6")
show(f"cat /sys/kernel/debug/iolat/{fast.name}/percpu")

print("\nA volume on a mirror, one of whose legs sits behind a 40 ms delay...", flush=True)
volume = linear(raid(1, member(), delay(member(), 40, "slowleg")), "vg0-data")
subprocess.run(["iolat", "reset", "--all"], check=True)
fio(volume, rw="randwrite", iodepth=8, time_based=1, runtime=4)
show("iolat -v vg0/data")
