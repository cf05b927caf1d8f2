# SPDX-License-Identifier: GPL-2.0
"""The findings that lead the report's page."""

import re
import shlex
from datetime import datetime

from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

from common import START, counts, generate, hours, incident, reports
from formats import FORMAT_1
from host.checks import check
from names import ODD, hostile
from page_reader import SHOWN, all_ops, is_shown, number, opened, plot, seconds
from waits import between, waits
from why import fixture


def found(page, first, end):
    """The findings that lie within those seconds, give or take two."""
    def times(item):
        return map(seconds, re.findall(r"\d\d:\d\d:\d\d", item.text)[:2])

    return [item for item in page.all("#findings li")
            if all(first - 2 <= time <= end + 2 for time in times(item))]


def press(item, text):
    button, = (each for each in item.find_elements(By.CSS_SELECTOR, "p button")
               if each.get_attribute("textContent") == text)
    button.click()


def times_of_command(finding, device, op, phase):
    words = shlex.split(finding["command"])
    report, = reports(*words[words.index("-f"):words.index("--to") + 2], device)
    return next(each for each in report["devices"] if each["name"] == device)[op][phase]


def compare_figures(file, *more):
    """Hold each time that a finding quotes against its command and the page. Returns how many."""
    findings, compared = reports("why", "-f", file, *more)[0]["findings"], 0
    with opened(file, *more) as page:
        for item, finding in zip(page.all("#findings li"), findings, strict=True):
            for figure in finding["evidence"]:
                device, (op, _, name) = figure["device"], figure["figure"].partition(".")
                if name not in ("mean", "p99", "disk") or figure["subject"] != device:
                    continue
                press(item, device)
                if op != finding["op"]:
                    page.choose("op", op)
                    page.choose("phase", "full")
                if name == "disk":
                    page.choose("phase", name)
                phase = page.chosen("phase")
                times = times_of_command(finding, device, op, phase)
                ns = times["percentiles_ns"]["99"] if name == "p99" else (
                    times["sum_ns"] / times["count"])
                shown = page.figures()
                seen = file, figure, ns, shown
                assert abs(ns - figure["value"]) <= 1, seen
                assert number(shown["I/Os"][0]) == times["count"], seen
                assert is_shown(ns, shown["p99" if name == "p99" else "mean"][0]), seen
                if name != "p99" and figure["baseline"] and phase != "full":
                    now, before = page.phases()[device][phase]
                    assert is_shown(ns, now) and is_shown(figure["baseline"], before), seen
                compared += 1
    return compared


@check
def a_finding_has_the_figures_of_its_command_and_of_the_tables():
    """One finding is in two parts, and the others are of each op, of errors and of limits."""
    for file in (FORMAT_1, all_ops(), fixture("slow-flush-1"), fixture("fstrim-1"),
                 fixture("checkpoint-1"), fixture("a_limit_is_set"),
                 fixture("io_cost_holds_a_cgroup_back"), fixture("reads_fail_on_bad_sectors")):
        assert compare_figures(file), file


@check
def a_finding_has_the_workloads_and_errors_of_the_tables():
    with opened(all_ops()) as page:
        items = {item.text.split()[1]: item for item in page.all("#findings li")}
        assert "/backup read 54.7M/s, up from none, in 14K IOPS" in items["neighbour"].text
        press(items["neighbour"], "Show")
        assert page.table("#who table")["/backup"][:3] == ["54.7 MiB/s\n0", "0\n0", "14,000/s\n0"]
        assert "50 of its I/Os failed" in items["errors"].text
        press(items["errors"], "Show")
        assert page.figures()["errors"] == ["50"] and page.all("#lanes .failed")
        assert "failed" not in page.hover(0.1) and "5 I/Os failed" in page.hover(0.52)


@check
def a_finding_that_the_page_has_only_part_of_says_so():
    with opened(plot(), *between(70, 100), at="finding=1") as page:
        assert "figures are for 2026-12-25 00:01:00 to 00:01:25" in page.text("#ranges")


@check
def the_shares_are_one_bar_and_the_victims_a_table():
    file = fixture("checkpoint-1")
    finding, = reports("why", "-f", file)[0]["findings"]
    with opened(file) as page:
        widths = [part.rect["width"] for part in page.all(".shares .stack i")]
        names = [name.text for name in page.all(".shares .legend span:not(.faint)")]
        assert len(widths) > 2
        for share, width, name in zip(finding["shares"], widths, names, strict=True):
            assert abs(width / sum(widths) - share["share"]) < 0.005
            assert share["part"] in name and (share["subject"] or "") in name
            assert " ".join(name.split()[:2]) in " ".join(finding["details"])
        victim, = finding["victims"]
        device, figure, time, baseline, _ = page.table(".victims")[victim["workload"]]
        assert (device, figure) == ("drive0", "fsync mean, whole device")
        assert is_shown(victim["time_ns"], time) and is_shown(victim["baseline_ns"], baseline)
        page.find(".victims button").click()
        assert page.figures()["mean"] == [time]


@check
def blocked_time_by_wait_and_by_file_is_that_of_the_findings_command():
    for name in ("frozen-filesystem-1", "dead-nfs-1"):
        file = fixture(name)
        finding, = reports("why", "-f", file)[0]["findings"]
        words = shlex.split(finding["command"])[1:]
        with opened(file) as page:
            press(page.find("#findings li"), "Show")
            for by, table in zip(("wait", "file"), page.who()[-2:], strict=True):
                row = reports(*words, "--by", by)[0]["rows"][0]
                place = row[by] or "unknown"
                title, (blocked, samples) = next(iter(table.items()))
                assert title == f"{place}: postgres ({row['cgroup']})", (table, row)
                assert is_shown(1e9 * row["blocked_ns"] / row["span_ns"], blocked.split("/")[0]), \
                    (table, row)
                assert number(samples.split()[0]) == row["samples"], (table, row)


@check
def a_finding_needs_no_disk_and_its_victims_no_latency():
    blocked = {"workload": "/web", "device": None, "op": "read", "figure": "blocked", "own": True,
               "time_ns": None, "baseline_ns": None, "blocked_ns": 930e6, "samples": 93,
               "blocked_baseline_ns": None, "wait": "remote", "comm": SHOWN, "file": SHOWN}
    both = {**blocked, "workload": None, "device": "nvme0n1", "figure": "p99", "time_ns": 8e6,
            "blocked_baseline_ns": 93e6, "wait": "journal", "comm": "postgres", "file": None}
    finding = {"cause": "remote", "device": None, "touched": [], "culprit": "/mnt/nfs",
               "shares": [{"part": "remote", "subject": "/mnt/nfs", "device": None, "share": 1}],
               "victims": [blocked, both]}
    with opened(plot(), *between(0, 100), at="device=nvme2n1&op=write") as page:
        page.run("Object.assign(findings[0], arguments[0]); byId('findings').replaceChildren();"
                 "drawFindings()", finding)
        assert page.text(".shares .legend").endswith("100% remote (/mnt/nfs)")
        assert page.rows(".victims") == [
            ["/web", "–", f"{SHOWN} blocked (remote, {SHOWN}, 93 samples)", "930 ms/s", "–", "–"],
            ["unknown", "nvme0n1", "read p99, its own", "8 ms", "–", "–"],
            ["unknown", "nvme0n1", "postgres blocked (journal, 93 samples)", "930 ms/s", "93 ms/s",
             "10×"]]
        press(page.find("#findings li"), "Show")
        assert (page.chosen("device"), page.chosen("op")) == ("all", "all")
        assert page.ranges() == [("00:01:00", "00:01:25")]
        assert page.all("#spans .span") and not page.all("#device-lanes .span")


@check
def the_focus_follows_show():
    with opened(plot(), height=600) as page:
        page.run("arguments[0].focus()", page.find("#findings button"))
        page.press(Keys.ENTER)
        assert page.has_focus("#heatmap") and page.top_of("#map") == 0
        assert "In this column" in page.press(Keys.RIGHT)


@check
def the_slowest_io_of_many_hosts_is_marked_where_it_happened():
    """Each host has its stuck reads, and too many disks for a column a second."""
    files = []
    for i in range(2):
        generate(f"wide-{i}.db", 360, 12, "-p", "-h", f"host{i}", "-s", START + 7 * i)
        files += "-f", f"wide-{i}.db"
    with opened(*files[1:]) as page:
        assert page.run("return report.step") > 1000
        for i in range(2):
            end = 242.5 + 7 * i
            stall, = (item for item in found(page, end - 3, end) if f"host{i}:nvme1n1" in item.text)
            press(stall, "Show")
            ringed = page.find("#heatmap circle").get_attribute("cx")
            assert abs(page.run(f"return timeAt({ringed})") / 1000 - START - end) < 0.01
            assert page.run("return plot.slowest.end - plot.slowest.start") == 1000
            assert page.figures()["max"] == ["2.17 s"]


@check
def the_page_has_the_words_of_why():
    why, = reports("why", "-f", plot())
    with opened(plot()) as page:
        items = page.all("#findings li")
        assert len(items) == len(why["findings"]) >= 3
        for item, finding in zip(items, why["findings"]):
            sentences = [finding["cause"], finding["summary"], *finding["details"]]
            in_order = ".*".join(map(re.escape, sentences))
            assert re.search(in_order, item.get_attribute("textContent"))
        assert [remark.get_attribute("textContent")
                for remark in page.all("#remarks p")] == why["remarks"]


@check
def the_worst_spike_has_its_exact_figure_and_start():
    with opened(plot()) as page:
        stall, = found(page, 240, 243)
        assert "00:04:00 to" in stall.text and re.search(r"2\.17 ?s", stall.text), stall.text
        press(stall, "Show")
        assert page.chosen("device") == SHOWN and page.figures()["max"] == ["2.17 s"]
        assert page.table("#outliers")["A"][:3] == ["00:04:00.330", SHOWN, "2.17 s"]


@check
def each_disk_that_slowed_down_can_be_seen_by_name():
    with opened(plot()) as page:
        for name in ("nvme2n1", "nvme3n1"):
            item, = (each for each in found(page, 150, 175)
                     if name in each.find_element(By.CLASS_NAME, "touched").text)
            press(item, name)
            assert page.chosen("device") == name and page.ranges() == [("00:02:30", "00:02:55")]
            assert page.phases()[name]["total"][0].endswith("(6.0×)")


@check
def one_incident_is_one_finding_with_a_baseline_outside_it():
    # In the second range, the baseline lies before the page's columns.
    for times in (between(0, 100), between(60, 100)):
        finding, = reports("why", "-f", plot(), *times)[0]["findings"]
        baseline_end = datetime.fromisoformat(finding["baseline"]["to"]).timestamp()
        assert baseline_end <= START + 60
        with opened(plot(), *times) as page:
            item, = page.all("#findings li")
            assert "00:01:00 to 00:01:25" in item.text and "/backup" in item.text
            press(item, "Show")
            page.driver.refresh()
            assert "the finding's baseline, 2026-12-25 00:00:" in page.text("#baseline")
            assert page.table("#who table")["/backup"][0] == "54.7 MiB/s\n0"
            assert page.table("#hosts table")["I/O pressure"] == ["60%", "5.0%"]
            page.drag("a", 0.1, 0.3)
            assert "the time outside" in page.text("#baseline")


@check
def a_long_range_keeps_the_seconds_around_a_finding():
    hours()
    with opened("hours.db") as page:
        stall, = found(page, 5578, 5581)
        assert SHOWN in stall.text and "01:32:58 to" in stall.text
        lines = page.hover(0.5, "#lanes .outlier", 0, 0).splitlines()
        assert lines[0] == "01:33:00 to 01:33:01" and lines[1].startswith(SHOWN)
        assert {line.split(":")[0] for line in lines[2:]} == {"nvme0n1", "nvme2n1", "Findings"}
        assert page.find("#moment").size["height"] >= page.find("#device-lanes").size["height"]
        press(stall, "Show")
        assert page.figures()["outliers"] == ["1"] and page.count() < 50000
        assert SHOWN in page.text("#outliers")


@check
def a_finding_about_a_limit_shows_the_full_time():
    with opened(waits()) as page:
        limit, = found(page, 10, 15)
        press(limit, "Show")
        assert page.chosen("phase") == "full" and page.figures()["outliers"] == ["15"]


@check
def the_page_tells_of_a_real_incident():
    incident()
    with opened("incident.db") as page:
        findings = page.text("#findings")
        assert "outage" in findings and "vg0-data" in findings and "disk3" in findings, findings
        assert page.count() == counts("-f", "incident.db")["vg0-data"]
        assert "/database" in page.text("#outliers") and "/backup" in page.text("#who")
        assert page.find("#lanes .stuck") and "CPU busy" in page.text("#host-lanes")
    assert compare_figures("incident.db") >= 4


@check
def pods_have_their_names_and_the_kernel_its_marks():
    pod = "batch/" + ODD.replace("\x1b", "\\x1b")
    with opened(hostile()) as page:
        item, = (item for item in page.all("#findings > li") if "neighbour" in item.text)
        assert f"({pod})" in item.find_element(By.CLASS_NAME, "legend").text
        assert "shop/db-node1/postgres" in item.find_element(By.CLASS_NAME, "victims").text
        assert f"{SHOWN} 3 (and 2 more like it)" in item.text and "2 more messages" in item.text
        item.find_element(By.TAG_NAME, "button").click()
        assert f"{pod}/tar" in page.who()[0] and "kubepods" not in page.text("#findings")
        assert len(page.all("#marks rect")) == 7
        assert f"Kernel: {SHOWN} -1" in page.hover(0.5, "#marks rect:first-child", 0, 0)
    with opened(plot()) as page:
        assert not page.find("#kernel").is_displayed()
