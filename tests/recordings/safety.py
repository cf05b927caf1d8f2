# SPDX-License-Identifier: GPL-2.0
"""No output replaces a recording, no reader holds up a writer, and no log is passed over."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from common import START, WORK, copy_tool, fails, generate, iolat
from damage import with_outliers
from host.checks import check
from host.machine import TOP

WRITERS = ((("export", "prometheus"), "prom"), (("heatmap",), "svg"), (("report",), "html"))


@check
def no_output_replaces_a_recording():
    generate("precious.db", 30, 2)
    content = (WORK / "precious.db").read_bytes()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as shm:
        for command, suffix in WRITERS:
            os.symlink("precious.db", WORK / f"soft.{suffix}")
            os.link(WORK / "precious.db", WORK / f"hard.{suffix}")
            (WORK / f"zeroed.{suffix}").write_bytes(bytes(4096) + content[4096:])
            for name in (f"soft.{suffix}", f"hard.{suffix}", f"zeroed.{suffix}",
                         shutil.copy(WORK / "precious.db", shm)):
                fails(1, "does not replace", *command, "-f", "precious.db", "-o", name)
                assert (WORK / name).read_bytes()[4096:] == content[4096:]
            for _ in range(2):
                iolat(*command, "-f", "precious.db", "-o", f"fine.{suffix}")
    for name in ("precious.db", "precious.db-wal", "precious.db-shm", "precious.db-journal"):
        fails(1, "does not replace", "export", "prometheus", "-f", "precious.db", "-o", name)
    assert [path.read_bytes() for path in WORK.glob("precious.db*")] == [content]


@check
def a_log_is_read_in_a_folder_that_cannot_be_written():
    with tempfile.TemporaryDirectory() as folder:
        generate("logged.db", 100, 2)
        # A copy of the two files, made while the log has what the file lacks, is as after a kill.
        with closing(sqlite3.connect(WORK / "logged.db", isolation_level=None)) as holder:
            holder.execute("PRAGMA journal_mode = WAL")
            holder.execute("BEGIN")
            holder.execute("SELECT * FROM device").fetchall()
            generate("logged.db", 500, 2, "-s", START + 100)
            for name in ("logged.db", "logged.db-wal"):
                os.chmod(shutil.copy(WORK / name, folder), 0o444)
        tool = copy_tool(folder)
        os.chmod(folder, 0o555)

        def read():
            return subprocess.run([tool, "-jf", f"{folder}/logged.db"], capture_output=True,
                                  text=True, user=os.getuid() or 65534)

        assert read().stdout == iolat("-jf", "logged.db") and "600000000000" in read().stdout
        os.chmod(f"{folder}/logged.db-wal", 0)
        result = read()
        assert (result.returncode, result.stdout) == (1, "") and "db-wal" in result.stderr, result
        os.chmod(folder, 0o755)


@contextmanager
def behind_a_pager(*args):
    """A reader whose output nobody takes."""
    with subprocess.Popen([TOP / "build/iolat", *args], cwd=WORK, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as reader:
        reader.stdout.readline()
        time.sleep(0.3)
        assert reader.poll() is None, args
        yield reader
        reader.kill()


@check
def a_reader_behind_a_pager_affects_no_writer():
    with_outliers("paged.db")
    start = START + 100
    for args in (("-j", "1"), ("slow",), ("heatmap", "-o", "-"), ("report", "-o", "-")):
        for mode in ("DELETE", "WAL"):
            with closing(sqlite3.connect(WORK / "paged.db", timeout=1)) as db:
                db.execute(f"PRAGMA journal_mode = {mode}")
            with behind_a_pager(*args, "-f", "paged.db"):
                began = time.monotonic()
                generate("paged.db", 100, 2, "-s", start, "-c", 2)
                assert time.monotonic() - began < 20, args
                log = WORK / "paged.db-wal"
                assert not log.exists() or log.stat().st_size < 1 << 19, args
            start += 100


@check
def a_reader_names_what_was_aged_while_it_waited():
    generate("waited.db", 600, 2)
    with behind_a_pager("-jf", "waited.db", "1") as reader:
        generate("waited.db", 100, 2, "-s", START + 600, "-k", 400)
        notes = reader.communicate()[1]
        assert reader.returncode == 0 and "rewritten by its recorder from" in notes, notes


@check
def diff_holds_its_lock_on_one_file():
    """diff waits to say on a full stderr that a range was widened, with both sides open."""
    generate("locked.db", 600, 2, "-k", 100)
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    while True:
        try:
            os.write(writing, bytes(4096))
        except BlockingIOError:
            break
    os.set_blocking(writing, True)
    with subprocess.Popen([TOP / "build/iolat", "diff", "-f", "locked.db", f"@{START + 590}..",
                           f"@{START + 10}..@{START + 20}"], cwd=WORK, stderr=writing) as reader:
        try:
            deadline = time.monotonic() + 20
            while "pipe_write" not in Path(f"/proc/{reader.pid}/wchan").read_text():
                assert time.monotonic() < deadline and reader.poll() is None
                time.sleep(0.05)
            with closing(sqlite3.connect(WORK / "locked.db", timeout=0)) as db:
                try:
                    db.execute("BEGIN EXCLUSIVE")
                    raise AssertionError("the file was not locked")
                except sqlite3.OperationalError as error:
                    assert "locked" in str(error)
        finally:
            reader.kill()
    os.close(reading)
    os.close(writing)


@check
def five_hundred_files_merge_within_the_usual_limit():
    """Each is a copy made during recording, which SQLite opens with two side files."""
    total = generate("one.db", 2, 2)
    for i in range(500):
        with closing(sqlite3.connect(shutil.copy(WORK / "one.db", WORK / f"many{i}.db"))) as db:
            db.executescript(f"PRAGMA synchronous = OFF; UPDATE device SET host = 'h{i}';"
                             "PRAGMA journal_mode = WAL")
    device, = json.loads(subprocess.check_output(
        ["prlimit", "--nofile=1024:", TOP / "build/iolat", "-j", "--sum",
         *(f"-fmany{i}.db" for i in range(500))], cwd=WORK))["devices"]
    assert device["read"]["count"] + device["write"]["count"] == 500 * total


@check
def no_output_is_more_readable_than_its_recordings():
    def modes(*names):
        files = [word for name in names for word in ("-f", name)]
        for command, suffix in WRITERS:
            iolat(*command, *files, "-o", f"made.{suffix}")
        return {(WORK / f"made.{suffix}").stat().st_mode & 0o777 for _, suffix in WRITERS}

    umask = os.umask(0o022)
    try:
        for name in ("own.db", "public.db"):
            generate(name, 5, 2, "-h", name)
        assert (WORK / "own.db").stat().st_mode & 0o777 == 0o640
        (WORK / "public.db").chmod(0o444)
        assert modes("public.db") == {0o644}
        assert modes("own.db", "public.db") == {0o640}
        (WORK / "own.db").chmod(0o400)
        assert modes("public.db", "own.db") == {0o600}
    finally:
        os.umask(umask)
