# SPDX-License-Identifier: GPL-2.0
"""iolat why keeps its verdicts in minutes, in long ranges and among many hosts."""

from collections import Counter

from common import START, generate, incident
from host.checks import check
from why import check_finding, verdicts, why

PLOT = [("neighbour", "/backup"), ("member", "nvme3n1"), ("member", "nvme2n1"),
        ("outage", "nvme1n1")]


@check
def the_plot_has_the_same_verdicts_in_minutes():
    generate("why-minutes.db", 660, 4, "-p", "-k", 120)
    found = why("-f", "why-minutes.db")["findings"]
    assert all(each["from"].endswith(":00.000Z") for each in found), found
    assert sorted(verdicts("-f", "why-minutes.db")) == sorted(PLOT)


@check
def each_of_14_repeats_has_all_its_verdicts():
    for i in range(14):
        generate("why-repeats.db", 360, 4, "-p", "-s", START + 360 * i)
    assert Counter(verdicts("-f", "why-repeats.db")) == Counter(14 * PLOT)


@check
def each_of_17_hosts_has_all_its_verdicts():
    files, expected = [], []
    for host in (f"h{i}" for i in range(17)):
        generate(f"why-{host}.db", 360, 4, "-p", "-h", host)
        files += "-f", f"why-{host}.db"
        expected += ((cause, culprit if cause == "neighbour" else f"{host}:{culprit}")
                     for cause, culprit in PLOT)
    assert Counter(verdicts(*files)) == Counter(expected)


@check
def two_days_with_three_faults_have_three_incidents():
    generate("why-days.db", 2 * 86400, 3)
    assert verdicts("-f", "why-days.db") == [("device", "nvme0n1"), ("device", "nvme1n1"),
                                             ("member", "nvme2n1")]


@check
def the_demo_names_the_backup_the_outage_and_the_disk_that_was_always_slow():
    incident()
    assert verdicts("-f", "incident.db") == [("neighbour", "/backup"), ("outage", "vg0-data"),
                                             ("member", "disk3")]
    findings = why("-f", "incident.db")["findings"]
    for finding in findings:
        check_finding(finding)
    victim, = findings[0]["victims"]
    assert victim["workload"] == "/database" and victim["time_ns"] > 3 * victim["baseline_ns"]
