# SPDX-License-Identifier: GPL-2.0
"""iolat run around fio, and iolat watch, on the real module."""

import json
import os

from guest import stage
from guest.disks import NullDisk
from guest.load import background, reads
from guest.registry import ONE, scenario
from guest.system import MS, NOBODY, attempt, equal, load_iolat, near, run, spawn, unload_iolat
from guest.tmux import Terminal, names
from guest.tool import device


def fio_on(disk, count):
    return ("fio", "--name=job", f"--filename={disk.node}", "--direct=1", "--ioengine=libaio",
            "--rw=randread", "--iodepth=4", f"--number_ios={count}", "--lat_percentiles=1",
            "--output-format=json")


@scenario(ONE, exact_clock=True)
def run_agrees_with_fio():
    """Two run at once, one inside the other and without root, and neither resets a counter."""
    disk = NullDisk(10 * MS)
    os.chmod(disk.node, 0o666)
    run(*fio_on(disk, 20))
    output = run(
        "iolat", "run", "-jo", "/tmp/outer", "--record", "/tmp/run.db", disk.name, "--",
        "setpriv", "--reuid=65534", "iolat", "run", "-jo", "/tmp/inner", "--fail-if", "p99>11ms",
        "--fail-if", "errors>0", disk.name, "--", *fio_on(disk, 1500))
    theirs = json.loads(output[output.index("{"):])["jobs"][0]["read"]
    reports = [json.load(open(f"/tmp/{name}"))["devices"][0] for name in ("outer", "inner")]
    for ours in (*reports, device(disk, "-f", "/tmp/run.db")):
        equal(ours["read"]["count"], theirs["total_ios"])
        near(ours["read"]["total"]["percentiles_ns"]["99"],
             theirs["lat_ns"]["percentile"]["99.000000"], 0.05)
    equal(disk["read_count"], 1520)


@scenario(ONE, exact_clock=True)
def a_gate_fails_when_it_cannot_know():
    disk = NullDisk(10 * MS)

    def gate(rule, script, **options):
        result = attempt("iolat", "run", "--fail-if", rule, disk.name, "--", "sh", "-c", script,
                         **options)
        return result.returncode, result.stderr.splitlines()[-1]

    read = f"dd if={disk.node} of=/dev/null bs=4k count=150 iflag=direct status=none"
    equal(gate("count<300", f"{read}; iolat threshold {disk.name} 1s; {read}")[0], 0)
    for rule, script, words, options in (
            ("p99>5ms", read, "failed on", {}),
            ("p99.9>1s", read, "150 I/Os are too few", {}),
            ("fsync.max>1s", "true", "needs root", NOBODY),
            ("errors>0", f"{read}; iolat reset {disk.name}; {read}", "not counted", {}),
            ("errors>0", f"{read}; rmmod iolat", "not counted", {})):
        status, line = gate(rule, script, **options)
        assert status == 3 and words in line, (rule, status, line)


@scenario(ONE, exact_clock=True)
def watch_shows_the_disk_that_turns_slow():
    disks = [NullDisk(5 * MS) for _ in range(23)] + [stage.adjustable(5 * MS)]
    slow = disks[-1]
    background(slow, *({"filename": disk.node} for disk in disks), rate_iops=30, iodepth=4)
    hostile = "/tmp/\x1b[2J\x1b]2;x\x07"
    os.symlink("/usr/bin/dd", hostile)
    with Terminal("iolat", "watch") as terminal, \
            Terminal("setpriv", "--reuid=65534", "iolat", "watch") as plain:
        terminal.wait("______")
        stage.set_latency(50 * MS)
        lines = terminal.wait(lambda lines: "slow" in lines[3])
        equal(names(lines)[0], slow.name, lines)
        assert len(lines[3].split()[-1].lstrip("_")) <= 2, lines
        plain.wait(lambda lines: names(lines)[0] == slow.name)
        terminal.wait(lambda lines: lines[1].startswith("Why (") and slow.name in lines[1])

        reader = spawn(hostile, f"if={slow.node}", "of=/dev/null", "bs=4k", "iflag=direct")
        for each, text in ((terminal, r"\x1b[2J\x1b]2;x\x07"), (plain, "Only root")):
            each.press("4")
            each.wait(text)
        slow["read_threshold_ns"] = 20 * MS
        terminal.press("5")
        terminal.wait(lambda lines: "sector" in lines[5] and " read " in lines[7])
        reader.kill()

        unload_iolat()
        terminal.wait("the module is not loaded")
        load_iolat()
        reads(newcomer := NullDisk(name="newcomer"))
        terminal.press("Escape")
        terminal.wait("Enter open")
        terminal.press("/", *newcomer.name[1:], "Enter")
        terminal.wait(lambda lines: names(lines) == [newcomer.name])
        for each in (terminal, plain):
            each.press("q")
            each.check_end(0)
