# SPDX-License-Identifier: GPL-2.0
"""A backup pod that slows a database pod, whether a real kubelet runs them or an imitation."""

import json
import time

from guest.stage import one_at_a_time
from guest.system import MS, equal, run
from guest.tool import device, iolat, slow

VOLUME = "orders"
# Each is a namespace, a name and its containers. A static pod's name ends with that of its node.
DATABASE = ("shop", "db-node1", ("postgres",))
BACKUP = ("batch", "backup-node1", ("tar", "gzip"))


def new_volume():
    disk = one_at_a_time(2 * MS, memory_backed=1, size=64)
    run("mkfs.ext4", "-q", "-Elazy_itable_init=0,lazy_journal_init=0", disk.node)
    return disk


def names_in(fields):
    return fields["namespace"], fields["pod"], fields["container"]


def assert_named_live(disk):
    equal(device(disk)["volume"], VOLUME)
    disk["by_cgroup"] = 1
    threshold, disk["read_threshold_ns"] = disk["read_threshold_ns"], 1
    time.sleep(1)
    containers = {(space, pod, name) for space, pod, names in (DATABASE, BACKUP) for name in names}
    assert {names_in(io) for io in slow(disk.name)} & containers
    assert "batch/backup-node1/" in iolat("slow", disk.name)
    disk["read_threshold_ns"] = threshold
    metrics = iolat("export", "prometheus", "--with", "cgroup")
    assert f'iolat_volume_info{{device="{disk.name}",volume="{VOLUME}"}} 1' in metrics
    assert 'namespace="shop",pod="db-node1",container="postgres"} 1' in metrics
    assert f'iolat_mount_info{{device="{disk.name}"' not in metrics
    rows = json.loads(iolat("top", "-j", disk.name, 1, 1))["rows"]
    assert {names_in(row) for row in rows} >= containers, rows
    equal([line.split()[-1] for line in iolat("top", disk.name, 1, 1).splitlines()[3:5]],
          ["batch/backup-node1", "shop/db-node1"])
    disk["by_cgroup"] = 0


def the_names_outlive_the_pods(stage, disk, start, delete):
    """start() and delete() take one of the pods above, and return once that has been done."""
    start(DATABASE)
    stage.record()
    time.sleep(20)
    start(BACKUP)
    time.sleep(20)
    assert_named_live(disk)
    delete(BACKUP)
    time.sleep(10)
    delete(DATABASE)
    time.sleep(2)
    equal((device(disk)["mounts"], device(disk)["volume"]), ([], None))

    finding, = (each for each in stage.findings() if each["device"] == disk.name)
    print(stage.text, flush=True)
    equal((finding["cause"], finding["volume"]), ("neighbour", VOLUME))
    equal(names_in(finding), ("batch", "backup-node1", None))
    equal(names_in(finding["victims"][0]), ("shop", "db-node1", "postgres"))
    for words in (f"volume {VOLUME} ({disk.name}): ", " batch/backup-node1 read ",
                  "Hurt: shop/db-node1 ("):
        assert words in stage.text, words
    top = iolat("top", "-f", stage.file, disk.name).splitlines()
    equal([line.split()[-1] for line in top[3:5]], ["batch/backup-node1", "shop/db-node1"])
