#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Run one of the four sets of checks. scripts/test installs and builds what they need."""

import sys

from guest.registry import declared
from host.guests import guest_jobs
from host.jobs import run_jobs, stage

# The scenarios that matter most: exact counts, the interfaces, outages, and unloading.
QUICK = ("commands.settings", "counting.each_op_alone", "counting.null_blk", "counting.syncs",
         "breakdowns.each_cgroup", "export.values_equal_diskstats", "interfaces.three_interfaces",
         "interfaces.malformed", "lifecycle.generations", "lifecycle.off_means_detached",
         "lifecycle.unloads", "multipath.nvme_namespace", "outages.frozen_queue",
         "outages.multipath_map", "outliers.threshold_zero", "recording.a_replay_equals",
         "released.", "stacked.errors", "stacked.total_time_only", "stuck.bio_held")
# These each take half a minute or more on 6.12, so the usual set leaves them out.
LONG = ("export.series_are_bounded", "faults.btrfs", "faults.xfs", "outages.outage_of_more",
        "stacked.raid6", "starvation.every_allocation", "stuck.healthy_stack")
# What the usual set runs under KASAN, lockdep and kmemleak.
DEBUG = ("kunit.", "counting.each_op_alone", "interfaces.three_interfaces", "lifecycle.off_means",
         "outliers.threshold_zero", "harmless.kmemleak")
# These take minutes under KASAN. The torture and the stock kernels reach most of their code.
SLOW_ON_DEBUG = ("faults.a_filesystem", "faults.polled", "faults.zoned", "files.layers",
                 "fsync.raw_devices", "harmless.the_walk", "lifecycle.unloads", "limits.on_nvme",
                 "multipath.dm_multipath", "owners.", "passed_down.bcache", "stacked.stacks_change",
                 "starvation.every_allocation", "waits.io_latency")
# Only these incidents are planted in each run. tests/recordings/why.py replays the others.
PLANTED = ("incidents.a_backup_slows", "incidents.a_middle_layer", "incidents.with_no_options",
           "healthy.a_database_alone")
# Each kernel suffers the waits above the block layer on one of the three filesystems.
FILESYSTEM_OF = {"6.12": "ext4", "newest": "xfs", "5.10": "btrfs"}
# The checks of the page that depend most on the browser. The slow set runs them all in Firefox.
IN_FIREFOX = "page_controls page_timeline page_media"
# These take minutes on the oldest SQLite, so CI checks only the formats and the migration there.
SLOW_ON_OLDEST_SQLITE = "replays safety clocks damage"
# The checks that read the incident of "make demo". The slow set plants it anew for them.
OF_THE_DEMO = ("the_incident_is_plain the_page_tells_of_a_real_incident "
               "the_demo_names_the_backup_the_outage_and_the_disk_that_was_always_slow")
KERNELS = ("debug", "6.12", "newest", "5.10", "6.1")


def is_slow(kernel, name):
    """Does the scenario run only on request? 6.1 lies between two kernels that run them all."""
    if kernel == "6.1":
        return name in declared and "6.12" in declared[name].kernels and not name.startswith(QUICK)
    if kernel == "debug":
        return name.startswith(SLOW_ON_DEBUG)
    if name.startswith("blocked.") and "_on_" in name:
        return not name.endswith(FILESYSTEM_OF[kernel])
    return name.startswith(("incidents.", "healthy.")) and not name.startswith(PLANTED)


def host_jobs(*commands):
    return [(command, stage(*command.split())) for command in commands]


def quick():
    return (guest_jobs("6.12", lambda name: name.startswith(QUICK))
            + host_jobs("scripts/lint", "tests/recordings/run.py replays released why",
                        "build/reporter-tests", "build/unit-tests", "tests/structure.py",
                        "tests/docs.py"))


def on_the_host():
    return host_jobs("tests/recordings/run.py", "scripts/lint", "tests/monitoring/run.py",
                     "tests/terminal/run.py", "tests/fuzz/run", "build/unit-tests",
                     "build/reporter-tests", "build/simulate", "tests/structure.py",
                     "tests/docs.py")


def usual():
    return (guest_jobs("6.12", lambda name: not (name.startswith(LONG) or is_slow("6.12", name)))
            + guest_jobs("debug", lambda name: name.startswith(DEBUG)) + on_the_host())


def full():
    """
    On a new machine, the first job builds the debug kernel on all CPUs. The checks that come
    next do not depend on time. Short guests come last, so that no CPU is left idle.
    """
    guests = [guest_jobs(kernel, lambda name: not is_slow(kernel, name)) for kernel in KERNELS]
    longest = [jobs.pop(0) for jobs in guests]
    rest = sorted((job for jobs in guests for job in jobs), key=lambda job: "planted" in job[0])
    return (longest[:1] + host_jobs("tests/build.sh") + on_the_host()
            + host_jobs("tests/packages/rpm", f"tests/recordings/run.py --firefox {IN_FIREFOX}",
                        "tests/recordings/run.py --oldest-sqlite formats")
            + longest[1:] + rest)


def slow():
    return (host_jobs("tests/packages/run --secure-boot", "tests/packages/run --rpm",
                      "tests/kubelet/run", "tests/installed.sh",
                      "tests/build.sh a_kernel_in_a_folder_is_tested",
                      f"tests/recordings/run.py --plant {OF_THE_DEMO}",
                      f"tests/recordings/run.py --oldest-sqlite {SLOW_ON_OLDEST_SQLITE}",
                      f"tests/recordings/run.py --firefox page page_findings {IN_FIREFOX}")
            + [job for kernel in KERNELS
               for job in guest_jobs(kernel, lambda name: is_slow(kernel, name))])


sys.exit(not run_jobs({"quick": quick, "usual": usual, "full": full, "slow": slow}[sys.argv[1]]()))
