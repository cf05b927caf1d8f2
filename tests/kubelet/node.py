# SPDX-License-Identifier: GPL-2.0
"""In a guest: a real kubelet and containerd, with static pods and no API server."""

import hashlib
import io
import json
import os
import re
import subprocess
import tarfile
import time
from glob import glob

from guest import pods
from guest.stage import Stage
from guest.system import (CGROUPS, attempt, exists, load_iolat, modprobe, read, run, spawn,
                          wait_for)

SOCKET = "/run/containerd/containerd.sock"
IMAGE = "localhost/busybox:debian"
PATIENCE = 600
READ = "dd if=/data/table of=/dev/null iflag=direct status=none"
COMMANDS = {
    "postgres": f"""dd if=/dev/zero of=/data/table bs=1M count=32 conv=fsync
                    while :; do {READ} bs=8k count=1; usleep 20000; done""",
    "tar": f"for i in $(seq 8); do while :; do {READ} bs=64k; done & done; wait",
}
COMMANDS["gzip"] = COMMANDS["tar"]

# The root of a guest is its initramfs, which no process can pivot away from.
CONTAINERD = f"""
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{IMAGE}"
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "native"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {{ NoPivotRoot = true }}
"""
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
    "staticPodPath": "/etc/pods", "fileCheckFrequency": "2s", "enableServer": False,
    "readOnlyPort": 0, "healthzPort": 0, "containerRuntimeEndpoint": f"unix://{SOCKET}",
    "authentication": {"webhook": {"enabled": False}}, "authorization": {"mode": "AlwaysAllow"},
    "volumePluginDir": "/etc/volumes", "makeIPTablesUtilChains": False, "resolvConf": "",
    "localStorageCapacityIsolation": False, "evictionHard": {"memory.available": "1Mi"},
}
# Only an API server can bind a claim. The kubelet mounts a FlexVolume in the same kind of folder.
DRIVER = """#!/bin/sh
case $1 in
init) echo '{"status": "Success", "capabilities": {"attach": false}}' ;;
mount) /boot/busybox mount -t ext4 NODE "$2" && echo '{"status": "Success"}' ;;
unmount) /boot/busybox umount "$2" && echo '{"status": "Success"}' ;;
*) echo '{"status": "Not supported"}' ;;
esac
"""


def put(path, text):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.write(text)
    os.chmod(path, 0o755)


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def image():
    """Debian's busybox runs its own applets from its shell, so it is the only file."""
    with open("/boot/busybox", "rb") as busybox:
        layer = archive({"busybox": busybox.read()})
    config = {"architecture": "amd64", "os": "linux",
              "config": {"Entrypoint": ["/busybox", "sleep", "1000000"]},
              "rootfs": {"type": "layers",
                         "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]}}
    manifest = [{"Config": "config.json", "RepoTags": [IMAGE], "Layers": ["layer.tar"]}]
    return archive({"layer.tar": layer, "config.json": json.dumps(config).encode(),
                    "manifest.json": json.dumps(manifest).encode()})


def daemon(name, *args):
    spawn(name, *args, stdout=open(f"/out/{name}.log", "w"), stderr=subprocess.STDOUT)


def start_node(disk):
    os.environ["PATH"] += ":/cache/kubelet/usr/bin"
    for module in ("crc32c", "ext4"):
        modprobe(module)
    for folder in ("/var/lib", "/run"):
        os.makedirs(folder, exist_ok=True)
        run("/boot/busybox", "mount", "-t", "tmpfs", "tmpfs", folder)
    run("/boot/busybox", "mount", "--make-rshared", "/")
    run("/boot/busybox", "ip", "link", "set", "lo", "up")
    put("/etc/containerd/config.toml", CONTAINERD)
    put("/etc/kubelet.json", json.dumps(KUBELET))
    put("/etc/volumes/iolat~disk/disk", DRIVER.replace("NODE", disk.node))
    put("/etc/resolv.conf", "")
    os.makedirs("/etc/pods")
    daemon("containerd")
    wait_for(lambda: exists(SOCKET), "containerd", PATIENCE)
    subprocess.run(["ctr", "-n", "k8s.io", "images", "import", "--snapshotter", "native", "-"],
                   input=image(), check=True, stdout=subprocess.DEVNULL)
    daemon("kubelet", "--config", "/etc/kubelet.json", "--hostname-override", "node1")


def slowly(condition, what):
    wait_for(lambda: time.sleep(1) or condition(), what, PATIENCE)


def start(pod):
    space, name, containers = pod
    put(f"/etc/pods/{name}.json", json.dumps({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"namespace": space, "name": name.removesuffix("-node1")},
        "spec": {"hostNetwork": True, "terminationGracePeriodSeconds": 0,
                 "volumes": [{"name": pods.VOLUME, "flexVolume": {"driver": "iolat/disk"}}],
                 "containers": [{"name": each, "image": IMAGE, "imagePullPolicy": "Never",
                                 "command": ["/busybox", "sh", "-c", COMMANDS[each]],
                                 "volumeMounts": [{"name": pods.VOLUME, "mountPath": "/data"}]}
                                for each in containers]}}))
    slowly(lambda: len(glob(f"/var/log/containers/{name}_*")) == len(containers), name)
    time.sleep(5)

    # The scenario names.a_pod_is_named_after_it_is_deleted imitates exactly this.
    for link in glob(f"/var/log/containers/{name}_*"):
        container, number = re.fullmatch(rf".*/{name}_{space}_(.*)-([0-9a-f]{{64}})\.log",
                                         link).groups()
        uid, = re.fullmatch(rf"/var/log/pods/{space}_{name}_([0-9a-f]{{32}})/{container}/0\.log",
                            os.readlink(link)).groups()
        assert read(f"{CGROUPS}/kubepods/besteffort/pod{uid}/{number}/cgroup.procs")
        assert os.path.ismount(f"/var/lib/kubelet/pods/{uid}/volumes/iolat~disk/{pods.VOLUME}")


def delete(pod):
    """The kubelet removes the logs, and with them the names, when it next collects garbage."""
    space, name, _ = pod
    folder, = glob(f"/var/log/pods/{space}_{name}_*")
    uid = folder.split("_")[-1]
    os.unlink(f"/etc/pods/{name}.json")
    slowly(lambda: not glob(f"/var/log/*/*{name}_*") and uid not in read("/proc/self/mountinfo")
           and not exists(f"{CGROUPS}/kubepods/besteffort/pod{uid}"), f"the end of {name}")


def main():
    load_iolat()
    disk = pods.new_volume()
    start_node(disk)
    try:
        pods.the_names_outlive_the_pods(Stage(), disk, start, delete)
    except BaseException:
        print(attempt("tail", "-n", 30, *glob("/out/*.log")).stdout, flush=True)
        raise


main()
