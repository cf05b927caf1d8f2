# SPDX-License-Identifier: GPL-2.0
"""Running the iolat tool."""

import json
import subprocess

from guest import genl
from guest.system import REQUEST_SCAN, attempt, equal, has, run, spawn


def iolat(*args, **options):
    return run("iolat", *args, **options)


def report_lines(*args):
    """The lines of a report, less the remark on I/O in flight that older kernels always get."""
    lines = iolat(*args).splitlines()
    usual = [line for line in lines if "I/O in flight is unknown" in line]
    equal(len(usual), 0 if has(REQUEST_SCAN) else 1, lines)
    return [line for line in lines if line not in usual]


def devices(report):
    return {device["name"]: device for device in report["devices"]}


def report(*args, **options):
    return devices(json.loads(iolat(*args, "-j", **options)))


def device(disk, *args):
    """The report of one disk, whatever name it is shown by."""
    only, = report(*args, disk.name).values()
    return only


def slow(*args):
    return [json.loads(line) for line in iolat("slow", "-j", *args).splitlines()]


def fails(status, words, *args, **options):
    result = attempt("iolat", *args, **options)
    equal((result.returncode, result.stdout), (status, ""), result)
    assert words in result.stderr, result


def check(status, *args, **options):
    """Returns the verdicts by their topics."""
    result = attempt("iolat", "check", "-j", *args, **options)
    equal((result.returncode, result.stderr), (status, ""), result)
    return {verdict["topic"]: verdict for verdict in json.loads(result.stdout)["checks"]}


def having(status, verdicts):
    return {topic for topic, verdict in verdicts.items() if verdict["status"] == status}


def assert_inflight(disk, count):
    """Every interface must give this number of I/Os in flight, or None, and no stuck ones."""
    reply = genl.Socket().call(genl.DEV_GET, genl.attr(genl.A_NAME, disk.name))[0]
    shown = device(disk)
    verdict, = (verdict for verdict in json.loads(attempt("iolat", "check", "-j").stdout)["checks"]
                if verdict["topic"] == "inflight")
    stuck = None if count is None else 0
    equal((disk.get("inflight"), disk.get("stuck")), (count, stuck), "sysfs")
    equal(reply.get(genl.A_INFLIGHT), None if count is None else [genl.u32(count)], "netlink")
    equal((shown["inflight"], shown["stuck"]), (count, stuck), "the report")
    equal(getattr(disk, "label", disk.name) in verdict["devices"], count is None, verdict)


class Watch:
    """A running 'iolat -j', whose cumulative report has been read."""

    def __init__(self, *args):
        self.process = spawn("iolat", "-j", *args, stderr=subprocess.PIPE)
        self.first = self.next()

    def next(self):
        return json.loads(self.process.stdout.readline())

    def errors(self):
        self.process.kill()
        return self.process.stderr.read()
