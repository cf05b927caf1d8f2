# SPDX-License-Identifier: GPL-2.0
"""The kernel's NFS server and its client in one guest, on a loopback that can be slow or cut."""

import os
import time
from contextlib import contextmanager

from guest import disks
from guest.registry import defer
from guest.system import modprobe, run, write

NFSD = "/proc/fs/nfsd"
# A new server opens no file during its grace period, and this is the shortest.
GRACE_S = 10
NEVER = 2147483647
# insecure, async, no_subtree_check and fsid.
FLAGS = 0x2 | 0x10 | 0x400 | 0x2000


def mount(kind, source, folder, *options):
    os.makedirs(folder, exist_ok=True)
    run("mount", "-i", "-t", kind, *options, source, folder)
    defer(disks.unmount, folder)


def serve(folder):
    """Mount an export of a tmpfs there. This fills the server's caches as rpc.mountd would."""
    for module in ("nfsd", "nfsv4", "sch_netem"):
        modprobe(module)
    run("ip", "link", "set", "lo", "up")
    mount("tmpfs", "tmpfs", "/srv")
    mount("nfsd", "nfsd", NFSD)
    write(f"{NFSD}/versions", "-2 -3 +4\n")
    write(f"{NFSD}/nfsv4gracetime", f"{GRACE_S}\n")
    write(f"{NFSD}/portlist", "tcp 2049\n")
    write(f"{NFSD}/threads", "2\n")
    defer(write, f"{NFSD}/threads", "0\n")
    time.sleep(GRACE_S + 1)
    for cache, line in (("auth.unix.ip", f"nfsd 127.0.0.1 {NEVER} guest"),
                        ("auth.unix.gid", f"0 {NEVER} 0"),
                        ("auth.unix.gid", f"65534 {NEVER} 0"),
                        ("nfsd.export", f"guest /srv {NEVER} {FLAGS} 65534 65534 0"),
                        ("nfsd.fh", f"guest 1 \\x00000000 {NEVER} /srv")):
        write(f"/proc/net/rpc/{cache}/channel", f"{line}\n")
    mount("nfs4", "127.0.0.1:/", folder, "-o", "vers=4.1,addr=127.0.0.1,clientaddr=127.0.0.1")


@contextmanager
def network(*netem):
    run("tc", "qdisc", "add", "dev", "lo", "root", "netem", *netem)
    try:
        yield
    finally:
        run("tc", "qdisc", "del", "dev", "lo", "root")
