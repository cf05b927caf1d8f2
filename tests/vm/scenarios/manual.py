# SPDX-License-Identifier: GPL-2.0
"""The shell one-liners of the manual, run as they are printed."""

import re

from guest.disks import NullDisk
from guest.load import reads
from guest.registry import ONE, scenario
from guest.system import MS, REQUEST_SCAN, equal, needs, read, run


@scenario(ONE, exact_clock=True)
def one_liners():
    needs(REQUEST_SCAN)
    disk = NullDisk(3 * MS)
    reads(disk, 10)
    section = read("/iolat/docs/interfaces.md").split("## One-liners")[1]
    block = section.split("```")[1].replace("sda", disk.name).replace("sudo ", "")
    commands = re.findall(r"^# .*\n(.*)", block, re.M)
    expected = [rf".*/{disk.name}/iolat/read_outliers:0", r"30\d{5}", r"2097152 10", "0", "2000000",
                r".*'count': 10,.*"]
    equal(len(commands), len(expected))
    for command, pattern in zip(commands, expected):
        command = command.replace("./cli.py", "python3 /cache/kernels/source/tools/net/ynl/cli.py")
        output = run("bash", "-ec", command, cwd="/iolat/uapi").strip()
        assert re.fullmatch(pattern + r"(\n.*)?", output, re.S), (command, output)
