# SPDX-License-Identifier: GPL-2.0
"""iolat run: its exit status, its signals and its files."""

import json
import os
import resource
import signal
import subprocess
import sys
from itertools import product

from common import IOLAT, WORK, set_host
from guest.tmux import Terminal
from host.checks import check

HOST = {"sda": (500, 1000)}
# It counts its signals until the end of its input.
COUNTER = """
import signal, sys
seen = []
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1):
    signal.signal(number, lambda n, _: (seen.append(n), print("got", n, flush=True)))
print("ready", flush=True)
sys.stdin.read()
print("in all", len(seen))
"""


def run(*args, **options):
    set_host(HOST)
    result = subprocess.run([IOLAT, "run", *args], cwd=WORK, text=True, capture_output=True,
                            **options)
    assert "Sanitizer" not in result.stderr, result.stderr
    return result


def ends(status, words, *args):
    result = run(*args)
    assert result.returncode == status and words in result.stderr, result


@check
def each_exit_status():
    (WORK / "plain").write_text("")
    ends(0, "includes other I/O", "--fail-if", "p99>2ms", "--", "true")
    ends(3, "p99>1ms: failed on sda", "--fail-if", "p99>2ms", "--fail-if", "p99>1ms", "--", "true")
    ends(3, "500 I/Os are too few for p99.9", "--fail-if", "p99.9>1s", "--", "true")
    ends(7, "p99>1ms: failed", "--fail-if", "p99>1ms", "--", "sh", "-c", "exit 7")
    ends(128 + 9, "sda ", "--", "sh", "-c", "kill -9 $$")
    ends(126, "cannot run ./plain: Permission denied", "--", "./plain")
    ends(127, "cannot run no-such-command", "--", "no-such-command")
    ends(1, "cannot write /dev/full", "-o", "/dev/full", "--", "true")
    ends(5, "cannot write /dev/full", "-o", "/dev/full", "--", "sh", "-c", "exit 5")


@check
def mistakes_are_refused_before_the_command_starts():
    (WORK / "old.db").write_text("")
    touch = ("--", "touch", "started")
    ends(2, "quote it", "--fail-if", "p99", *touch)
    ends(2, "without a unit", "--fail-if", "p99>2", *touch)
    ends(2, "after --", *touch[1:])
    ends(2, "after --", "sda", "--")
    ends(2, "a file of its own", "-o", "same", "--record", "same", *touch)
    ends(1, "cannot write", "-o", "no/such/folder", *touch)
    ends(1, "old.db exists", "--record", "old.db", *touch)
    assert not (WORK / "started").exists()


@check
def the_command_keeps_its_own_files_and_arguments():
    result = run("-j", "-o", "report.json", "--", "sh", "-c", 'cat; echo "$@"', "sh", "-h", "--",
                 "-2h..-1h", input="in\n")
    assert result.stdout == "in\n-h -- -2h..-1h\n", result
    assert json.loads((WORK / "report.json").read_text())["devices"][0]["read"]["count"] == 500


@check
def the_command_inherits_what_it_would_without_iolat():
    def change():
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 1000))
        for number in (signal.SIGCHLD, signal.SIGHUP, signal.SIGRTMIN + 1):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})
        os.close(0)

    set_host(HOST)
    probes = (["grep", "-hE", "^(Sig[BI]|Umask|Max)", "/proc/self/status", "/proc/self/limits"],
              ["ls", "/proc/self/fd"], ["env"], ["nice"])
    for (i, probe), options in product(enumerate(probes), ({}, {"preexec_fn": change})):
        result = run("-o", "out", "--record", f"same{i}{len(options)}.db", "--", *probe, **options)
        assert result.stdout == subprocess.check_output(probe, text=True, **options), result


@check
def a_command_that_cannot_start_leaves_no_recording():
    ends(127, "cannot run nosuch", "--record", "again.db", "--", "nosuch")
    assert not list(WORK.glob("again.db*"))
    (WORK / "script").write_text('exit "$1"')
    (WORK / "script").chmod(0o755)
    ends(9, "sda ", "--record", "again.db", "--", "./script", "9")


@check
def ctrl_c_stops_a_loop_around_it():
    set_host(HOST)
    loop = f"for i in 1 2; do {IOLAT} run -- sh -c 'echo ready; exec sleep 20'; done"
    with Terminal("bash", "-c", loop) as terminal:
        terminal.wait("ready")
        terminal.press("C-c")
        screen = "\n".join(terminal.check_end(130))
        assert screen.count("ready") == 1 and "sda " in screen, screen


@check
def signals_reach_the_command_once():
    set_host(HOST)
    argv = [IOLAT, "run", "--", sys.executable, "-c", COUNTER]
    with subprocess.Popen(argv, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
            process.send_signal(number)
            assert process.stdout.readline() == f"got {number}\n"
        out, err = process.communicate()
        assert (process.returncode, out) == (0, "in all 4\n") and "sda " in err, err
    with Terminal(*argv) as terminal:
        terminal.wait("ready")
        terminal.press("C-c")
        terminal.wait("got 2")
        terminal.press("C-d")
        assert "in all 1" in terminal.check_end(0)


@check
def trouble_with_the_source_lets_the_command_finish():
    for line, status, words in (("broken", 1, "is broken"), ("unloaded", 3, "cannot be judged")):
        ends(status, words, "--fail-if", "errors>0", "--", "sh", "-c",
             f"sleep 1.2; echo {line} >next; mv next host; sleep 2.2; touch {line}")
        assert (WORK / line).exists()


@check
def a_recording_serves_the_gate_and_diff():
    def iolat(*args):
        return subprocess.run([IOLAT, *args], cwd=WORK, text=True, capture_output=True)

    ends(0, "", "--record", "before.db", "--", "true")
    ends(0, "", "--record", "after.db", "--", "sh", "-c", r"printf 'sda\t250\t4000\n' >host")
    assert [iolat("-f", name, "--fail-if", "p99>2ms").returncode
            for name in ("before.db", "after.db")] == [0, 3]
    reads = json.loads(iolat("diff", "-j", "before.db", "after.db").stdout)["devices"][0]["read"]
    assert reads["iops"] == {"before": 500, "after": 250, "change_percent": -50}, reads
    assert reads["bw"] == {"before": 2048000, "after": 1024000, "change_percent": -50}, reads
    assert ["iops", "500", "250", "-50.0%"] in map(
        str.split, iolat("diff", "before.db", "after.db").stdout.splitlines())
