# SPDX-License-Identifier: GPL-2.0
"""The cases of peers.txt, as a test of IolatSlowerThanPeers for promtool."""

from pathlib import Path

WINDOW_MINUTES = 5
FIRING = ('count by (instance, device) '
          '(ALERTS{alertname="IolatSlowerThanPeers", alertstate="firing", op="write"})')


def series_of(labels, group, disk):
    writes, us, size, *others = map(int, disk.lstrip("*").split(":"))
    model = {"twins": "A", "nameless": ""}.get(group, labels)
    yield f"iolat_device_info{{{labels}, model={model!r}, type='scsi', leaf='true'}}", "1x25"
    if group == "mirror":
        yield f"iolat_member_info{{{labels}, parent='md0'}}", "1x25"
    for op, count in zip(("write", "read", "discard"), (writes, *others)):
        for name, each in (("latency_seconds_count", 1), ("latency_seconds_sum", us / 1e6),
                           ("bytes_total", 1 << 30 if op == "discard" else size)):
            yield (f"iolat_{name}{{{labels}, op='{op}'}}",
                   f"0+{count * each / WINDOW_MINUTES:f}x25")


def peers_test(rules):
    series, slower = [], []
    for number, line in enumerate(Path(__file__).with_name("peers.txt").read_text().split("\n"), 1):
        group, *disks = line.partition("#")[0].split() or [None]
        for device, disk in enumerate(disks):
            labels = f'instance="line {number}", device="sd{device}"'
            series += [{"series": name, "values": values}
                       for name, values in series_of(labels, group, disk)]
            slower += [{"labels": f"{{{labels}}}", "value": 1}] * disk.startswith("*")
    assert slower
    return {"rule_files": [str(rules)], "evaluation_interval": "5m",
            "tests": [{"interval": "1m", "input_series": series, "promql_expr_test": [
                {"expr": FIRING, "eval_time": "25m", "exp_samples": slower}]}]}
