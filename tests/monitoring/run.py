#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""From I/O in two guests, through their textfiles and node_exporter, to Prometheus."""

import json
import math
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import yaml

from fleet import RULES, Fleet, program
from host.checks import check, run_checks
from host.machine import TOP, Guest, script
from peers import peers_test

NAME = 'a "b" \\c żółć'
# The latency of each host's disk, and its reads in each of three bursts.
HOSTS = {"fast": (300000, 200), "slow": (7000000, 100)}
TOP_ONLY = 'and on (instance, device) iolat_device_info{top="true"}'


def run_host(host):
    guest = Guest("6.12", f"monitoring-{host}", exact_clock=True)
    latency, reads = HOSTS[host]
    lines = list(guest.run(
        f"python3 -B /iolat/tests/monitoring/workload.py {latency} {shlex.quote(NAME)} {reads}"))
    assert not guest.problems, guest.problems + lines
    return [json.loads(line) for line in lines]


def promtool(*args, **options):
    result = subprocess.run([program("prometheus", "promtool"), *args], text=True,
                            capture_output=True, **options)
    assert not result.returncode, result.stdout + result.stderr


@check
def promtool_accepts_the_metrics():
    promtool("check", "metrics", input=frames["slow"][-1]["textfile"])
    assert fleet.value("sum(node_textfile_scrape_error)") == 0


@check
def the_rules_pass_their_tests():
    tests = Path(__file__).with_name("rules_test.yml")
    promtool("check", "rules", RULES)
    promtool("test", "rules", tests)
    assert (set(re.findall(r"alert: (\w+)", RULES.read_text()))
            == set(re.findall(r"alertname: (\w+)", tests.read_text())))


@check
def the_alert_for_peers_gives_the_verdicts_of_the_tool():
    with tempfile.NamedTemporaryFile("w", suffix=".yml") as file:
        json.dump(peers_test(RULES), file)
        file.flush()
        promtool("test", "rules", file.name)


@check
def quantiles_land_in_the_bucket_of_the_known_latency():
    for host, low, high in (("fast", 0.00025, 0.0005), ("slow", 0.005, 0.01)):
        for quantile in (0.5, 0.99):
            series = f'{{instance="{host}", device="nullb0", op="read"}}'
            value = fleet.value(
                f"histogram_quantile({quantile}, rate(iolat_latency_seconds_bucket{series}[5m]))")
            assert low < value <= high, (host, quantile, value)


@check
def the_fleet_is_the_sum_of_its_hosts():
    for le, expected in (("0.00025", 0), ("0.001", 600), ("0.01", 900), ("+Inf", 900)):
        value = fleet.value(
            f'sum(iolat_latency_seconds_bucket{{op="read", le="{le}"}} {TOP_ONLY})')
        assert value == expected, (le, value)


@check
def devices_join_with_node_exporter():
    assert fleet.query("""count(node_disk_writes_completed_total == on (instance, device)
        iolat_latency_seconds_count{op="write"})""") == [({}, 4)]


@check
def names_arrive_unchanged():
    assert {labels["name"] for labels, _ in fleet.query("iolat_device_info")} == {NAME, "nullb0"}
    assert {labels["cgroup"] for labels, _ in fleet.query("iolat_cgroup_ios_total > 0")} == {
        "/" + NAME}


@check
def every_recording_rule_returns_data():
    for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"]:
        fleet.wait_for(rule["record"])
    assert len(fleet.query('node_textfile_mtime_seconds{file=~"(.*/)?iolat.prom"}')) == 2


@check
def every_dashboard_query_returns_data():
    dashboard = json.loads((TOP / "deploy/grafana/iolat.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    queries += [re.sub(r"label_values\((.*), (\w+)\)", r'count by (\2) (\1) unless vector(0)',
                       variable["query"])
                for variable in dashboard["templating"]["list"] if variable["type"] == "query"]
    assert len(queries) > 10
    for layer, instance, device in (("top", ".+", ".+"), ("leaf", "slow", "nullb0")):
        values = {"layer": layer, "instance": instance, "device": device, "op": ".+",
                  "__rate_interval": "5m", "__range": "5m"}
        for query in queries:
            result = fleet.query(re.sub(r"\$(\w+)", lambda name: values[name[1]], query))
            assert result and not any(math.isnan(value) for _, value in result), (query, result)


@contextmanager
def lone_host():
    """A fleet of its own, so that the other checks do not see what is done to it."""
    with ExitStack() as own:
        folder = Path(own.enter_context(tempfile.TemporaryDirectory()))
        yield Fleet(own, folder, ["lone"]), folder / "lone"


@check
def two_files_for_different_disks_are_both_served():
    with lone_host() as (lone, folder):
        for name, text in frames["slow"][-1]["parts"].items():
            promtool("check", "metrics", input=text)
            (folder / name).write_text(text)
        lone.wait_for("count(iolat_up == 1) == 2")
        assert {labels["name"] for labels, _ in lone.query("iolat_device_info")} == {NAME, "nullb0"}
        assert 'promhttp_metric_handler_errors_total{cause="gathering"} 0' in lone.scrape("lone")


@check
def a_link_that_dangles_raises_an_alert():
    alert = 'ALERTS{alertname="IolatFileMissing"}'
    with lone_host() as (lone, folder):
        (folder / "iolat.prom").symlink_to(folder / "run")
        lone.wait_for(alert)
        assert not lone.query('{__name__=~"iolat_up|node_textfile_mtime_seconds"}')
        (folder / "run").write_text(frames["slow"][-1]["textfile"])
        lone.wait_for(f"iolat_up and on () absent({alert})")
        (folder / "run").unlink()
        lone.wait_for(alert)


script("build-module", "6.12")
with ThreadPoolExecutor(2) as pool:
    frames = dict(zip(HOSTS, pool.map(run_host, HOSTS)))
with ExitStack() as stack:
    fleet = Fleet(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())), HOSTS)
    for burst in range(3):
        for host in HOSTS:
            fleet.publish(host, frames[host][burst])
        fleet.wait_for(f'sum(iolat_latency_seconds_count{{op="write"}}) == {40 * (burst + 1)}')
    run_checks("monitoring")
