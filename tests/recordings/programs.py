# SPDX-License-Identifier: GPL-2.0
"""How iolat finds iolat-analyze and passes a command line on to it."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from common import WORK, copy_tool, iolat
from host.checks import check
from host.machine import TOP

SAMPLE = TOP / "tests/recordings/format-2.db"


def new_folder():
    return Path(tempfile.mkdtemp(dir=WORK))


def run(program, *args, path):
    return subprocess.run([program, *args], env={"PATH": str(path), "TZ": "UTC"}, text=True,
                          capture_output=True)


@check
def the_reporter_alone_names_the_package():
    tool = shutil.copy(TOP / "build/iolat", new_folder())
    for args, what in ((["why"], "why"), (["-f", SAMPLE], "reading a recording"),
                       (["slow", "--from", "-1h"], "reading a recording")):
        result = run(tool, *args, path="/nonexistent")
        assert (result.returncode, result.stdout, result.stderr) == (1, "", (
            f"iolat: {what} needs iolat-analyze, which is not installed; "
            "install the package iolat\n")), result


@check
def the_analyzer_is_looked_for_beside_the_real_file_and_then_in_the_path():
    home, elsewhere = new_folder(), new_folder()
    (elsewhere / "iolat").symlink_to(copy_tool(home))
    (elsewhere / "iolat-analyze").symlink_to("/bin/echo")
    assert run(elsewhere / "iolat", "-jf", SAMPLE, path=elsewhere).stdout == iolat("-jf", SAMPLE)

    (home / "iolat-analyze").chmod(0o644)
    assert "cannot be run: Permission denied" in run(home / "iolat", "why", path=elsewhere).stderr

    # getopt has moved the device behind the options by then.
    (home / "iolat-analyze").unlink()
    assert run(home / "iolat", "sda", "-f", "x", path=elsewhere).stdout == "sda -f x\n"


@check
def there_is_one_help():
    text = iolat("--help")
    assert text == subprocess.check_output([TOP / "build/iolat-analyze", "--help"], text=True)
    assert "needs the package" not in text and "\n  why        Find" in text


def set_signals():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})


@check
def the_analyzer_inherits_what_the_reporter_was_given():
    folder = new_folder()
    tool, probe = shutil.copy(TOP / "build/iolat", folder), folder / "iolat-analyze"
    probe.write_text("#!/bin/bash\nenv; ls /proc/self/fd; umask; ulimit -a; "
                     "exec grep -E '^Sig(Blk|Ign)' /proc/self/status\n")
    probe.chmod(0o755)
    with open(os.devnull) as extra:
        options = {"pass_fds": [extra.fileno()], "preexec_fn": set_signals, "text": True}
        direct = subprocess.check_output([probe], **options)
        assert "SigBlk:\t0000000000000200" in direct
        for args in ["run", "--", "true"], ["export", "prometheus", "-f", "x", "-o", "y"]:
            assert subprocess.check_output([tool, *args], **options) == direct


@check
def the_process_is_called_iolat():
    with subprocess.Popen([TOP / "build/iolat", "-jf", SAMPLE], stdout=subprocess.PIPE) as tool:
        assert tool.stdout.read()
        assert Path(f"/proc/{tool.pid}/comm").read_text() == "iolat\n"
