# SPDX-License-Identifier: GPL-2.0
"""iolat why, on recordings of real applications, of planted incidents, and on made-up ones."""

import csv
import json
import shlex
from datetime import datetime

from common import START, WORK, attempt, generate, hours, iolat, reports
from host.checks import check
from host.machine import TOP
from host.stored import unpack

APP, BACKUP = "/system.slice/app.service", "/system.slice/backup.service"
VERDICTS = {
    "a_disk_under_three_layers_slows": [("member", "sda")],
    "a_member_was_always_slow": [("member", "nullb2")],
    "a_disk_slows_as_a_bystander_starts": [("device", "sda")],
    "a_fast_disk_stalls_for_less_than_its_threshold": [("outage", "nullb0")],
    "a_path_fails_over": [("errors", "nullb1")],
    "io_cost_holds_a_cgroup_back": [("limit", APP)],
    "a_limit_always_bites": [],
    "a_backup_slows_a_database": [("neighbour", BACKUP)],
    "a_neighbour_without_the_io_controller": [("neighbour", BACKUP)],
    "a_workload_outgrows_its_disk": [("overload", APP)],
    "an_array_is_checked": [("rebuild", "md0")],
    "a_service_is_swapped_out": [("host", None)],
    "swapping_with_little_pressure": [("host", None)],
    "pages_only_go_out_at_first": [("host", None)],
    "two_causes_at_different_times": [("neighbour", BACKUP), ("device", "sda")],
    "a_thin_pool_is_full_for_13_s": [("outage", "vg-pool")],
    "dm_raid_rebuilds": [("rebuild", "vg-mirror")],
    "a_script_runs_32_copies": [("neighbour", "cp (32 processes of copies)")],
    "a_compiler_runs_during_the_writeback_of_cp": [("neighbour", "cp (pid 197)")],
    "loops_start_short_readers": [("neighbour", "gzip (349 processes of loops)")],
    "fstrim_runs": [("neighbour", "/system.slice/fstrim.service")],
    "commits_wait_for_a_writer_on_ext4": [("neighbour", "/backup")],
    "commits_wait_for_a_writer_on_xfs": [("neighbour", "/backup")],
    "commits_wait_for_a_writer_on_btrfs": [("neighbour", "/backup")],
    "commits_wait_for_their_pages_behind_a_writer": [("neighbour", "/backup")],
    "the_dirty_limit_bites_in_two_steps": [("neighbour", "/backup")],
    "a_database_alone": [],
    "a_disk_slows": [("device", "sda")],
    "a_leg_of_a_mirror_slows": [("member", "sda")],
    "a_limit_is_set": [("limit", APP)],
    "a_limit_that_is_never_reached": [],
    "a_middle_layer_is_suspended": [("outage", "linear2")],
    "a_neighbour_on_another_volume_fills_a_disk_that_was_full":
        [("neighbour", "/system.slice/batch.service")],
    "a_neighbour_shares_the_cgroup": [("neighbour", "rsync (pid 465)")],
    "a_spinning_disk_beside_nvme": [],
    "a_steady_stack": [],
    "an_array_is_checked_gently": [],
    "an_idle_host": [],
    "an_outage_beside_a_limit_that_always_bites": [("outage", "linear7")],
    "every_path_is_lost": [("outage", "multipath3")],
    "larger_ios_join_small_ones": [],
    "load_rises_on_a_disk_with_room": [],
    "one_of_four_equal_disks_was_always_slow": [("member", "nullb0")],
    "reads_fail_on_bad_sectors": [("errors", "nullb0")],
    "bursts_of_one_workload": [],
    "a_cache_in_front_of_a_slow_disk": [],
}
# Its seven slow I/Os are too few to rule out chance, so it gets no finding rather than a wrong one.
MISSED = {"slow-tail-1"}
# In these, PostgreSQL waited above the block layer.
SAMPLED = ("frozen-filesystem", "lost-cache", "dirty-limit", "slow-nfs", "dead-nfs")


def fixture(name):
    return unpack(name, WORK)


def why(*args):
    return json.loads(iolat("why", "-j", *args))


def verdicts(*args, severity="incident"):
    return [(each["cause"], each["culprit"]) for each in why(*args)["findings"]
            if each["severity"] == severity]


def second(text):
    return datetime.fromisoformat(text).timestamp() - START


def check_finding(finding):
    """Its shares are whole, and its means and rates are those of the range of its command."""
    words = shlex.split(finding["command"])[1:]
    iolat(*words)
    span = words[words.index("-f"):words.index("--to") + 2]
    report, = reports(*span)
    devices = {device["name"]: device for device in report["devices"]}
    assert abs(sum(each["share"] for each in finding["shares"]) - 1) < 1e-9, finding
    assert finding["severity"] == "incident" or not finding["victims"], finding
    if "wait" in words:
        rows = reports(*words)[0]["rows"]
        for victim in finding["victims"]:
            own = [row for row in rows if row["wait"] != "other"
                   and row["cgroup"] == victim["workload"]
                   and (row["comm"], row["role"]) == (victim["comm"], victim["role"])]
            assert victim["samples"] == sum(row["samples"] for row in own), (victim, own)
            assert abs(victim["blocked_ns"] - sum(1e9 * row["blocked_ns"] / row["span_ns"]
                                                  for row in own)) <= 1, (victim, own)
    for figure in finding["evidence"]:
        op, _, name = figure["figure"].rpartition(".")
        if name == "mean" and figure["subject"] == figure["device"]:
            times = devices[figure["device"]][op]
            limited = (times.get("limited") or {}).get("count") and finding["cause"] != "limit"
            times = times["total"] if limited else times.get("full") or times["total"]
            assert abs(figure["value"] - times["sum_ns"] / times["count"]) <= 1, (figure, times)
        if name in ("rate", "bandwidth") and figure["subject"] != figure["device"]:
            # For scripts, top leaves out a device that has no timed rows beside one that has.
            assert words[0] == "top" and figure["device"] in words, (figure, words)
            answer, = reports("top", *span, figure["device"])
            amount = sum(1e9 * row["count" if name == "rate" else "bytes"] / row["span_ns"]
                         for row in answer["rows"] if row["name"] == figure["device"]
                         and f"{row['cgroup']}/".startswith(f"{figure['subject']}/"))
            assert abs(figure["value"] - amount) <= 1 + amount / 100, (figure, answer)


@check
def each_fixture_has_its_verdicts_and_commands_that_run():
    for name, expected in VERDICTS.items():
        findings = why("-f", fixture(name))["findings"]
        assert verdicts("-f", f"{name}.db") == expected, (name, findings)
        for finding in findings:
            check_finding(finding)


@check
def paging_is_dated_from_its_pressure_though_nothing_is_read_yet():
    """The pressure reaches 97% at 15:33:44, and the first pages come back 12 s later."""
    finding, = why("-f", fixture("pages_only_go_out_at_first"))["findings"]
    assert finding["from"].startswith("2026-12-31T15:33:4"), finding


@check
def a_wait_for_pages_that_queue_behind_a_writer_is_explained():
    """That wait was a third of the shop's time in fsync, and writes took six times as long."""
    finding, = why("-f", fixture("commits_wait_for_their_pages_behind_a_writer"))["findings"]
    assert sum(each["share"] for each in finding["shares"]
               if each["subject"] == "/backup") > 0.9, finding


@check
def postgresql_and_sqlite_get_the_cause_that_was_planted():
    folder = TOP / "tests/recordings/databases"
    rows = list(csv.DictReader((folder / "truth.tsv").open(), delimiter="\t"))
    assert len(rows) == len(list(folder.glob("*.xz"))) > 0
    for truth in rows:
        file = WORK / fixture(truth["recording"])
        found = [each for each in why("-f", file)["findings"] if each["severity"] == "incident"]
        assert bool(found) == (truth["cause"] != "none" and file.stem not in MISSED), (truth, found)
        for finding in found:
            assert truth["cause"] in ("*", finding["cause"]), (truth, finding)
            assert truth["culprit"].strip("*") in (finding["culprit"] or ""), (truth, finding)
            assert truth["mechanism"] in ("*", finding["mechanism"]), (truth, finding)
            check_finding(finding)
            if file.stem.startswith(SAMPLED):
                victim = finding["victims"][0]
                assert victim["comm"] == "postgres", finding
                assert victim["file"].startswith("/mnt/pg/"), finding


@check
def a_checkpointer_is_told_from_the_backends_that_it_hurts():
    file = fixture("checkpoint-with-roles-1")
    finding, = why("-f", file)["findings"]
    assert "came from postgres: checkpointer (pid 174)." in finding["details"][0], finding
    victim, = finding["victims"]
    assert (victim["comm"], victim["role"]) == ("postgres", None) and "pg_wal" in victim["file"]
    report, = reports("top", "--by", "process", "-f", file)
    assert [(row["role"], row["processes"]) for row in report["rows"]] == [
        (None, 4), ("checkpointer", 1), ("walwriter", 1)], report


@check
def errors_are_those_of_the_op_that_failed():
    generate("failing.db", 230, 2, "-p", "-a")
    finding, = (each for each in why("-f", "failing.db")["findings"] if each["cause"] == "errors")
    assert finding["op"] == "write", finding


@check
def a_full_pool_is_named_with_its_time():
    finding, = why("-f", fixture("a_thin_pool_is_full_for_13_s"))["findings"]
    assert finding["mechanism"] == "pool_full" and "out of data space" in finding["details"][0]
    assert abs(second(finding["to"]) - second(finding["from"]) - 13.1) < 1, finding
    stopped, = (each["value"] for each in finding["evidence"] if each["figure"] == "stopped")
    assert stopped == 12499996489, "this is not the pool's state_ns in the recording"


@check
def a_workload_under_its_own_limit_is_a_notice_beneath_no_incident():
    file = fixture("a_limit_always_bites")
    assert verdicts("-f", file, severity="notice") == [("limit", APP)]
    headline, unseen, _, notice = iolat("why", "-f", file).splitlines()[:4]
    assert headline.startswith("No incident") and "NFS" in unseen and "  Notice: " in notice


@check
def the_evidence_is_what_a_report_of_those_times_gives():
    file = fixture("a_disk_under_three_layers_slows")
    finding, = why("-f", file)["findings"]
    evidence = {(each["subject"], each["figure"]): each for each in finding["evidence"]}
    assert finding["baseline"]["to"] < finding["from"], finding
    for key, times in (("value", finding), ("baseline", finding["baseline"])):
        report, = reports("-f", file, "--from", times["from"], "--to", times["to"])
        full = {device["name"]: device["read"]["full"] for device in report["devices"]}
        for name in ("vg0-data", "sda"):
            assert abs(evidence[name, "read.mean"][key]
                       - full[name]["sum_ns"] / full[name]["count"]) <= 1, (name, key)
        assert evidence["vg0-data", "read.p99"][key] == full["vg0-data"]["percentiles_ns"]["99"]


@check
def the_terminal_has_the_sentences_of_the_json():
    file = fixture("a_backup_slows_a_database")
    text = iolat("why", "-f", file)
    finding, = why("-f", file)["findings"]
    assert all(line in text for line in (finding["summary"], *finding["details"])), text
    for words in ("backup.service read", "from tar (pid ", "Hurt: database.service", "fsync"):
        assert words in text, text


@check
def format_1_has_its_findings_and_says_what_it_lacks():
    file = TOP / "tests/recordings/format-1.db"
    assert verdicts("-f", file) == [("neighbour", "/backup"), ("outage", "vg0-data"),
                                    ("member", "disk3")]
    text = iolat("why", "-f", file)
    for words in ("Not checked: limits", "Not checked: fsync"):
        assert words in text, text


@check
def a_long_range_is_exact_to_the_second():
    hours()
    stall, = (each for each in why("-f", "hours.db")["findings"] if each["cause"] == "device"
              and each["mechanism"] == "tail")
    assert abs(second(stall["to"]) - 5580) <= 2 and " 2.00s" in stall["summary"], stall


@check
def devices_and_an_interval_narrow_the_findings():
    generate("narrow.db", 120, 4)
    assert verdicts("-f", "narrow.db", "nvme3n1") == [("member", "nvme3n1")]
    assert verdicts("-f", "narrow.db", "nvme2n1") == []
    assert verdicts("-f", "narrow.db", "nvme1n1") != []
    assert verdicts("-f", "narrow.db", "nvme1n1", "10") == []
    assert attempt("why", "-f", "narrow.db", "sdz").returncode == 1


@check
def each_host_has_its_own_findings():
    for host in ("db1", "db2"):
        generate(f"why-{host}.db", 60, 4, "-h", host)
    found = verdicts("-f", "why-db1.db", "-f", "why-db2.db")
    assert {("member", "db1:nvme3n1"), ("member", "db2:nvme3n1")} <= set(found), found
