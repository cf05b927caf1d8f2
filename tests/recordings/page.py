# SPDX-License-Identifier: GPL-2.0
"""The figures on the report's page, in a headless browser."""

import re

from common import START, counts, generate, hours, reports
from formats import FORMAT_1
from host.checks import check
from page_reader import PLOT_SECONDS, SHOWN, all_ops, is_shown, number, opened, plot, span
from pasting import CONTROLS, SHOWN as SPELT_OUT, named_files
from replays import HERE, edit
from waits import between, waits


def replayed(start, end, *args):
    return sum(counts("-f", "hours.db", "--from", start, "--to", end, *args).values())


@check
def zoom_hover_and_selection():
    total = hours()
    with opened("hours.db") as page:
        assert page.count() == total
        tip = page.hover(0.3)
        start, end, count = re.search(r"(\S+) to (\S+) \(.*column: ([\d,]+)", tip, re.S).groups()
        assert number(count) == replayed(start, end), tip

        (start, end), = page.drag("view", 0.25, 0.75)
        assert "00:29" < start < "00:33" and "01:31" < end < "01:35"
        assert page.count() == replayed(start, end)
        page.choose("device", "nvme0n1")
        page.choose("op", "write")
        page.drag("a", 0.1, 0.4)
        for side, (start, end) in enumerate(page.drag("b", 0.6, 0.9)):
            report, = reports("-f", "hours.db", "--from", start, "--to", end, "nvme0n1")
            write = report["devices"][0]["write"]
            assert page.count(side) == write["count"]
            p50 = write["total"]["percentiles_ns"]["50"]
            assert page.figures()["p50"][side] == f"{p50 / 1000:.3g} µs"
        assert page.figures()["mean"][2] in ("3.0×", "+199%")
        assert page.find("#histogram .a") and page.find("#histogram .b")

        mean = page.figures()["mean"][0]
        page.choose("phase", "queue")
        assert float(page.figures()["mean"][0].split()[0]) < float(mean.split()[0]) / 5
        page.find("#reset").click()
        assert page.ranges() == [("00:00:00", "02:04:00")]
        light = page.find("body").value_of_css_property("background-color")
        page.find("#theme").click()
        assert page.find("body").value_of_css_property("background-color") != light


@check
def files_of_different_detail_count_once():
    total = (generate("aged.db", 9000, 2, "-h", "aged", "-k", 60)
             + generate("fresh.db", 3600, 2, "-h", "fresh", "-s", START + 2400))
    with opened("aged.db", "-f", "fresh.db") as page:
        assert page.count() == total


@check
def the_page_names_damage():
    generate("torn.db", 50, 2)
    edit("torn.db", f"UPDATE sample SET data = NULL WHERE start_ns = {(START + 20) * 10**9}")
    with opened("torn.db") as page:
        assert re.search("is damaged.*00:00:20.*00:00:21", page.text("#damaged"))
        assert page.count() == sum(counts("-f", "torn.db").values())


@check
def the_page_tells_of_waits_states_and_fsync():
    with opened(waits(), at=f"phase=full&a={span(10, 15)}") as page:
        assert page.find("#lanes .waited") and page.find("#lanes .stuck")
        assert page.figures()["outliers"] == ["15"] and "limited" in page.text("#outliers")
        page.choose("phase", "total")
        assert page.figures()["outliers"] == ["0"]
        page.find("#reset").click()
        assert page.count() == sum(counts("-f", waits()).values())
        assert f"{SHOWN} was frozen" in page.text("#ranges")
        page.choose("op", "fsync")
        assert page.count() == 1 and page.figures()["max"] == ["900 ms"]
        assert "4242" in page.text("#outliers") and "<img src=x" in page.text("#outliers")


@check
def a_range_says_what_was_stuck_or_not_recorded():
    with opened(plot(), at=f"a={span(241, 242)}") as page:
        assert f"16 I/Os were stuck on {SHOWN}, the oldest for 1.67 s" in page.text("#ranges")
        assert page.figures()["stuck"] == ["16"] and not page.text("#outliers-note")

        page.find("#reset").click()
        page.click("a", 290 / PLOT_SECONDS)
        assert page.ranges() == [("00:04:40", "00:05:00")]
        assert "was not recorded" in page.text("#ranges") and not page.text("#outliers-note")
        assert "was not recorded" in page.hover(291 / PLOT_SECONDS)
        assert {value for value, in page.figures().values()} == {"unknown", "–"}
        page.type_range("a", "00:04:30", "00:04:45")
        assert "5 s of this time was not recorded" in page.text("#ranges")


@check
def unknown_io_in_flight_is_not_0_stuck():
    with opened(plot(), at=f"a={span(190, 200)}&b={span(200, 210)}") as page:
        assert page.figures()["stuck"][:2] == ["0", "unknown"]
        known, unknown = (side.text for side in page.all("#ranges > div"))
        assert "unknown" not in known and "in flight was unknown on nvme0n1" in unknown
    generate("blind.db", 10, 2, "-i", 1, "-u", 5)
    with opened("blind.db") as page:
        assert "unknown on nvme0n1, nvme1n1 and 1 idle device" in page.text("#ranges")


@check
def the_time_is_split_by_phase():
    with opened(plot(), at=f"device=nvme0n1&op=read&a={span(0, 60)}&b={span(60, 85)}") as page:
        assert page.text("#baseline") == "Range B against range A."
        means = page.phases()["nvme0n1"]
        for side, times in enumerate((between(60, 85), between(0, 60))):
            read = reports("-f", plot(), "nvme0n1", *times)[0]["devices"][0]["read"]
            for phase in ("admit", "queue", "disk", "total"):
                mean = read[phase]["sum_ns"] / read[phase]["count"]
                assert is_shown(mean, means[phase][side]), means


@check
def each_disk_has_its_own_row_so_a_shift_of_load_is_no_change_of_speed():
    """The backup sends most of its reads to the slow disk3. No disk takes longer for one."""
    with opened(FORMAT_1, at="finding=1&op=read") as page:
        rows = page.phases()
        assert sorted(rows) == ["disk0", "disk1", "disk2", "disk3", "vg0-data"], rows
        assert not any("(" in row["disk"][0] for row in rows.values()), rows
        assert rows["disk3"]["disk"] == ["4 ms", "4 ms"] and "×)" in rows["disk3"]["queue"][0]


@check
def a_stop_has_its_time():
    with opened(waits(), at=f"a={span(18, 25)}") as page:
        assert page.phases()[SHOWN]["longest stop"] == ["3 s frozen", "–"]
        assert "frozen for at least 3 s" in page.text("#ranges")


@check
def nanoseconds_are_no_change():
    with opened(plot()) as page:
        assert page.run("return [formatChange(2.76, 6.4), formatChange(2760, 6400)]") == [
            "–", "+132%"]


@check
def every_op_has_the_figures_of_the_tool_across_midnight_and_a_gap():
    with opened(all_ops(), at="device=nvme0n1") as page:
        page.type_range("a", "23:59:45", "00:01:40")
        assert "2026-12-24 23:59:45 to 2026-12-25 00:01:40" in page.text("#ranges")
        assert "20 s of this time was not recorded" in page.text("#ranges")
        device, = reports("-f", all_ops(), "nvme0n1", *between(-15, 100))[0]["devices"]
        for op, count in (("read", None), ("write", None), ("flush", 200 * 95),
                          ("discard", 10 * 95), ("fsync", 100 * 95)):
            page.choose("op", op)
            figures, times = page.figures(), device[op]["total"]
            assert page.count() == times["count"] == (count or times["count"]), op
            assert is_shown(times["sum_ns"] / times["count"], figures["mean"][0]), (op, figures)
            assert is_shown(times["percentiles_ns"]["99"], figures["p99"][0]), (op, figures)
            assert figures.get("errors") == (["50"] if op == "write" else None), (op, figures)
            assert page.phases()["nvme0n1"]["total"][0].startswith(figures["mean"][0])


@check
def waits_for_admission_have_their_own_time():
    with opened(waits(), at=f"device=nvme0n1&op=read&a={span(10, 15)}") as page:
        admit = 15 * 600e6 / page.count()
        assert is_shown(admit, page.phases()["nvme0n1"]["admit"][0])
        assert "waited for admission" in page.hover(0.12)
        page.choose("phase", "admit")
        assert is_shown(admit, page.figures()["mean"][0])


@check
def a_phase_that_was_not_timed_is_unknown():
    generate("partly.db", 50, 2, "-w", "-o", 12)
    with opened("partly.db", at=f"a={span(13, 15)}") as page:
        admit, baseline = page.phases()["nvme0n1"]["admit"]
        assert admit.endswith("µs") and baseline == "unknown"
    with opened(FORMAT_1) as page:
        volume, disks = (page.phases()[name] for name in ("vg0-data", "disk3"))
        assert [volume[phase][0] for phase in ("admit", "queue", "disk")] == ["unknown"] * 3
        assert disks["admit"][0] == "unknown" and disks["queue"][0].endswith("s")
        for note in ("#phases-note", "#no-hosts", "#who-note"):
            assert "format 1" in page.text(note)
        assert not page.all("#who table, #hosts table, #host-lanes *")
        assert "neither" in page.text("#no-host-lanes")


@check
def who_did_the_io_is_held_against_a_baseline():
    with opened(plot(), at=f"device=nvme0n1&a={span(60, 85)}") as page:
        assert page.text("#baseline") == "Range A against the time outside range A."
        cgroups, processes = page.who()
        assert list(cgroups) == ["/db", "/backup"]
        assert cgroups["/backup"] == ["54.7 MiB/s\n0", "0\n0", "14,000/s\n0", "0\n0"]
        assert processes[f"{SHOWN} (pid 4182, /backup)"] == ["54.7 MiB/s\n0", "0\n0"]

        page.type_range("b", "00:01:30", "00:02:00")
        assert page.table("#who table")["/backup"][0] == "0\n54.7 MiB/s"
        page.choose("device", "nvme2n1")
        assert list(page.table("#who table")) == ["/db"]


@check
def processes_are_added_up_and_cancelled_or_discarded_bytes_rank_last():
    generate("more.db", 10, 2, "-p", "-m")
    with opened("more.db") as page:
        cgroups, processes = page.who()
        assert list(cgroups) == ["/db", "/fstrim"]
        assert cgroups["/fstrim"] == ["0", "0", "10/s", "0", "885 MiB/s"], cgroups
        assert list(processes.items())[1:] == [
            ("cp (320 processes, parent cron 90, /)", ["0", "8 MiB/s", "0"]),
            ("compiler: worker (pid 91, /)", ["0", "500 MiB/s", "500 MiB/s"])], processes


@check
def a_name_too_long_for_a_column_joins_the_others():
    generate("long.db", 70, 2, "-p", "-n", "<" * 400)
    with opened("long.db", at=f"a={span(60, 70)}") as page:
        _, processes = page.who()
        assert list(processes) == ["postgres (pid 700, /db)", "all others"]
        assert processes["all others"][0] == "54.7 MiB/s\n0"


@check
def each_host_has_lanes_for_cpu_and_pressure():
    with opened(plot(), at=f"a={span(60, 85)}") as page:
        assert page.text("#host-lanes").splitlines() == [
            "CPU busy", "I/O pressure", "memory pressure", "CPU pressure"]
        heights = {float(bar.get_attribute("height"))
                   for bar in page.all("#host-lanes .lane:nth-child(2) .share:nth-child(8n)")}
        assert round(max(heights) / min(heights)) == 60 / 5
        assert "CPU busy 20%, I/O pressure 5.0%" in page.hover(0.01, "#host-lanes svg", 0, 0)
        shares = page.table("#hosts table")
        assert (shares["CPU busy"], shares["I/O pressure"]) == (["50%", "20%"], ["60%", "5.0%"])

    generate("other.db", 20, 2, "-p", "-h", "<i>db2", "-s", START + 60)
    with opened(plot(), "-f", "other.db", *between(60, 80)) as page:
        assert "<i>db2: CPU busy" in page.text("#host-lanes")
        busy = {table.text.splitlines()[0]: page.table(f"#hosts table:nth-child({n})")["CPU busy"]
                for n, table in enumerate(page.all("#hosts table"), 1)}
        assert busy == {"db1": ["50%"], "<i>db2": ["20%"]}
        assert {"db1: /backup", "db1: /db", "<i>db2: /db"} == page.table("#who table").keys()


@check
def times_over_two_dates_are_dated():
    generate("midnight.db", 40, 2, "-s", START - 3600 - 10)
    with opened("midnight.db", zone="Europe/Berlin") as page:
        assert "2026-12-24 23:59:50 to 2026-12-25 00:00:30" in page.text("#ranges")
        assert "2026-12-25 00:00:18.500" in page.text("#outliers")
        assert page.hover(0.1).startswith("2026-12-24 23:59:5")
        assert page.hover(0.99, "#lanes svg", 0, 0).startswith("2026-12-25 00:00:2")
        for label in page.all("#headings text, #findings .when span"):
            assert label.text.startswith("2026-12-2")
        page.type_range("view", "23:59:55", "0:00:05")
        assert page.view() == [-3605, -3595]
        assert {"2026-12-24", "2026-12-25"} <= {text.text for text in page.all("#notes text")}


@check
def the_controls_of_a_name_are_spelt_as_on_a_terminal():
    with opened(*named_files()[1:]) as page:
        data = page.run("return JSON.stringify({...report, columns: []})")
        assert not set(data) & set(CONTROLS) and "u001b" not in data
        assert SPELT_OUT in page.text("h1") and SPELT_OUT in page.text("#device-lanes")


@check
def an_idle_range_names_its_host():
    with opened(plot(), *between(352, 360)) as page:
        assert page.text("h1") == "I/O latency on db1" and page.count() == 0
        assert page.find("#no-findings").is_displayed()


@check
def a_recording_of_both_formats_is_shown():
    with opened(HERE / "format-2.db") as page:
        assert "37 I/Os were stuck on vg0-data" in page.text("#ranges")
        assert page.figures()["stuck"] == ["37"] and page.all("#findings li")
