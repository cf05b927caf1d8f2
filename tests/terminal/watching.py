# SPDX-License-Identifier: GPL-2.0
"""iolat watch, in tmux."""

import os
import re
import signal
import subprocess
from datetime import datetime

from common import IOLAT, WORK, set_host
from guest.tmux import Terminal, names
from host.checks import check
from host.stored import unpack

SHELF = {f"sd{letter}": (400, 1000, "model=SSD") for letter in "abcdefghijklmnopqrstuvwx"}
HOSTILE = "\x1b]2;owned\x07\x1b[2J%n\udcff\u009b"


def watch(disks, *args, step=0.2, **options):
    set_host(disks)
    return Terminal(IOLAT, "watch", *args, step, **options)


def clock(lines):
    return datetime.fromisoformat(lines[0][7:26]).timestamp()


def row(lines, name):
    return lines[3 + names(lines).index(name)]


def history(lines, name):
    return row(lines, name)[lines[2].index("history"):].strip()


def after(terminal, seconds):
    start = clock(terminal.wait("history"))
    return terminal.wait(lambda lines: clock(lines) >= start + seconds)


@check
def a_disk_that_turns_slow_rises_to_the_top():
    """Its history tells for how many intervals it had been slow by then."""
    with watch(SHELF, step=1) as terminal:
        calm = after(terminal, 2)
        assert len(names(calm)) == 19 and "1-19 of 24" in calm[-2], calm
        hidden, *_ = SHELF.keys() - names(calm)
        set_host({**SHELF, hidden: (400, 10000, "model=SSD")})
        lines = terminal.wait(lambda lines: hidden in names(lines))
        assert re.match(rf">\*{hidden} +400 +1.56M +100% +[\d.]+ms .* slow ", lines[3]), lines
        assert re.fullmatch("_+[=+]{1,2}", history(lines, hidden)), lines
        assert "times as long as its peers" in lines[-2], lines
        terminal.wait(lambda lines: lines[1].startswith(f"Why (member {hidden}, "))
        terminal.press("w")
        terminal.wait("See: iolat")


@check
def a_disk_stays_slow_for_as_long_as_its_incident():
    """After 60 slow intervals its history is flat, and only the incident tells that it is slow."""
    with watch({"sda": (400, 1000)}, step=0.1) as terminal:
        after(terminal, 4)
        # The fake host's counts are those of an interval, so a short one seems to raise the load.
        set_host({"sda": (100, 10000)})
        terminal.wait(lambda lines: "=" in history(lines, "sda"))
        terminal.wait(lambda lines: set(history(lines, "sda")) == {"_"} and " slow " in lines[3]
                      and re.match(r"Why \(.*sda: reads took", lines[1]))
        set_host({"sda": (400, 1000)})
        terminal.wait(lambda lines: " ok " in lines[3])


@check
def noise_moves_no_line():
    with watch(SHELF) as terminal:
        orders = {tuple(names(after(terminal, 1))) for _ in range(3)}
        assert len(orders) == 1, orders


@check
def the_gravest_trouble_comes_first():
    """A fast disk that has slowed is worse than a slow one that has not, as is a cache's origin."""
    calm = {"nvme": (900, 100), "hdd": (100, 8000, "model=HDD"), "ssd": (400, 300, "model=SSD"),
            "cache": (500, 2000, "on=hdd", "on=ssd"), "idle": (0, 0)}
    with watch(calm) as terminal:
        assert "*" not in "".join(line[:2] for line in after(terminal, 1))
        set_host({**calm, "nvme": (900, 1000), "held": (100, 100, "wait=20000", "model=a"),
                  "failing": (100, 100, "errors", "model=b"), "hung": (0, 0, "stuck"),
                  "frozen": (0, 0, "suspended")})
        lines = terminal.wait("frozen")
        states = [line[lines[2].index("state"):].split()[0] for line in lines[3:12]]
        assert list(zip(names(lines), states)) == [
            ("frozen", "suspended"), ("hung", "stuck"), ("failing", "errors"), ("nvme", "slow"),
            ("held", "waits"), ("hdd", "ok"), ("cache", "ok"), ("ssd", "ok"), ("idle", "ok")], lines


@check
def keys_sort_filter_and_pause():
    with watch({"a": (100, 9000), "b": (900, 100), "bb": (500, 1000, "wait=50")}) as terminal:
        def press(keys, title, order):
            terminal.press(*keys.split())
            return terminal.wait(lambda lines: title in lines[0] and names(lines) == order.split())

        press("", "sort worst", "a bb b")
        press("s s", "sort iops", "b bb a")
        press("S", "sort name", "a b bb")
        press("/ B x BSpace Enter", "", "b bb")
        assert "Filter: B" in terminal.lines()[-2]
        press("Escape", "", "a b bb")
        assert row(press("p p p", "phase admit", "a b bb"), "bb").split()[4] == "50.2us"
        assert row(press("o o", "op write", "a b bb"), "b").split()[1:5] == ["0", "0", "4%", "-"]
        after(terminal, 2)
        paused = press("Space", "PAUSED", "a b bb")
        terminal.press(*["Left"] * 5)
        terminal.wait(lambda lines: clock(lines) == clock(paused) - 1)
        terminal.press("Space")
        terminal.wait(lambda lines: clock(lines) > clock(paused))
        terminal.press("?")
        terminal.wait("choose a device")
        terminal.press("q")
        terminal.check_end(0)


@check
def the_chosen_device_has_five_pages():
    disks = {"sda": (400, 1000), "sdb": (400, 9000, "comm=postgres"),
             "md0": (400, 5000, "on=sda", "on=sdb")}
    with watch(disks) as terminal:
        after(terminal, 1)
        for texts in (("[1 histogram]", "of sdb", "@@@@"), ("[2 heat map]", "Latency", " <|"),
                      ("[3 stack]", "\nmd0 ", "\n  sda ", "as on the members beside it"),
                      ("[4 who]", "4182", "postgres"), ("[5 outliers]", "700ms")):
            terminal.press("Enter")
            for text in texts:
                terminal.wait(text)
    with watch(disks, UNPRIVILEGED=1) as terminal:
        after(terminal, 1)
        for key in "45":
            terminal.press(key)
            terminal.wait(f"[{key} ")
            assert "postgres" not in "".join(terminal.wait("Only root can see"))


@check
def names_stay_text():
    with watch({HOSTILE: (400, 9000, f"comm={HOSTILE}"), "\u78c1\u76d8" * 40: (400, 100)},
               size=(200, 24)) as terminal:
        title, shown = terminal.ask("pane_title"), r"\x1b]2;owned\x07\x1b[2J%n\xff\xc2\x9b"
        assert "~" in after(terminal, 1)[4]
        for key, count in zip("12345", (3, 2, 3, 4, 4)):
            terminal.press(key)
            terminal.wait(lambda lines: f"[{key} " in lines[4]
                          and "".join(lines).count(shown) >= count)
        assert terminal.ask("pane_title") == title


@check
def it_follows_the_size_of_the_terminal():
    with watch(SHELF) as terminal:
        for key in ("Escape", *"12345w?"):
            for width, height in ((1, 1), (20, 5), (300, 100)):
                terminal.tmux("resize-window", "-x", width, "-y", height)
                terminal.press(key)
            terminal.wait(lambda lines: len(lines) == 100 and "q quit" in lines[-1])
        terminal.press("Escape")
        terminal.wait(lambda lines: len(names(lines)) == 24)
        terminal.tmux("resize-window", "-x", 80, "-y", 24)
        terminal.press("End")
        lines = terminal.wait("6-24 of 24")
        assert lines[-3].startswith(">"), lines


@check
def it_needs_no_colour_and_sends_little():
    """A link of 9,600 baud carries 960 bytes a second."""
    slow = {**SHELF, "sdx": (400, 10000, "model=SSD")}
    for environment, coloured in (({}, True), ({"NO_COLOR": 1}, False), ({"TERM": "vt100"}, False)):
        with watch(slow, **environment) as terminal:
            terminal.wait(lambda lines: lines[3].startswith(">*sdx") and "slow" in lines[3])
            assert ("[31m" in "".join(terminal.lines("-e"))) == coloured
    with watch(slow) as terminal:
        start = clock(after(terminal, 1))
        terminal.tmux("pipe-pane", f"cat >{WORK}/sent")
        intervals = 5 * (clock(after(terminal, 2)) - start)
        assert 0 < (WORK / "sent").stat().st_size / intervals < 960


@check
def devices_and_the_module_come_and_go():
    with watch({"a": (100, 900), "b": (100, 100)}) as terminal:
        terminal.wait("history")
        terminal.press("1")
        terminal.wait("of a")
        set_host({"b": (100, 100), "c": (100, 400)})
        terminal.wait("Nothing is known of the device")
        terminal.press("Escape")
        terminal.wait(lambda lines: names(lines) == ["c", "b"])
        set_host({}, "unloaded")
        terminal.wait("the module is not loaded")
        set_host({"a": (100, 900)})
        terminal.wait(lambda lines: names(lines) == ["a"] and "not loaded" not in lines[1])


@check
def it_always_restores_the_terminal():
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGSEGV):
        with watch(SHELF) as terminal:
            terminal.wait("history")
            os.kill(terminal.pid(), number)
            terminal.check_end(128 + number)
    with watch(SHELF) as terminal:
        terminal.wait("history")
        set_host(SHELF, "broken")
        assert "iolat: the fake host is broken" in terminal.check_end(1)


@check
def with_no_terminal_it_says_what_to_use():
    result = subprocess.run([IOLAT, "watch"], text=True, capture_output=True)
    assert (result.returncode, result.stdout) == (1, "") and "'iolat 1'" in result.stderr, result
    with watch(SHELF, TERM="dumb") as terminal:
        assert "'iolat 1'" in "".join(terminal.check_end(1))


@check
def for_an_unknown_terminal_it_gives_a_command_that_works():
    with watch(SHELF, TERM="no-such-terminal") as terminal:
        name, = re.findall(r"'TERM=(\S+) iolat watch'", "".join(terminal.check_end(1)))
    with watch(SHELF, TERM=name) as terminal:
        terminal.wait("history")


@check
def it_steps_through_a_recording():
    recording = WORK / unpack("a_member_was_always_slow", WORK)
    with Terminal(IOLAT, "watch", "-f", recording) as terminal:
        first = terminal.wait("PAUSED")
        culprit = re.match(r"Why \(member (\w+),", first[1])[1]
        for keys, seconds in (("Right Right Right", 3), ("Left", 2), ("<", 0), ("Space", 2)):
            terminal.press(*keys.split())
            terminal.wait(lambda lines: clock(lines) == clock(first) + seconds)
        terminal.press("n")
        lines = terminal.wait(lambda lines: row(lines, culprit)[1] == "*" and "PAUSED" in lines[0])
        # The oracle is the report of that same second.
        moment = int(clock(lines))
        report = subprocess.check_output([IOLAT, "-f", recording, "-H", "--op", "read", "-Tu",
                                          culprit, "1"], text=True).splitlines()
        reports = [report[report.index(str(moment + shift)) + 1].split() for shift in (-1, 0)]
        terminal.press("o")
        shown = row(terminal.wait("op read"), culprit)[2:].split()
        assert shown[1:3] + shown[4:5] in [each[2:4] + each[5:6] for each in reports], reports
        for key in "12345":
            terminal.press(key)
            terminal.wait(f"[{key} ")
        terminal.press(">", ">", "q")
        terminal.check_end(0)


@check
def it_shows_what_tasks_were_blocked_for():
    recording = WORK / unpack("frozen-filesystem-1", WORK)
    with Terminal(IOLAT, "watch", "-f", recording) as terminal:
        terminal.wait("PAUSED")
        terminal.press("n")
        terminal.wait("Why (filesystem /mnt")
        terminal.press("Right", "Right", "b")
        terminal.wait(lambda lines: any(re.match(r"frozen .* postgres", line) for line in lines))
        terminal.press("q")
        terminal.check_end(0)
