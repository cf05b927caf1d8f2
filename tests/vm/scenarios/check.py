# SPDX-License-Identifier: GPL-2.0
"""What the tool says about its installation. tests/tool/check_test.c has the rarer cases."""

import os
import shutil
from pathlib import Path

from guest.disks import NullDisk
from guest.load import reads
from guest.registry import ONE, defer, scenario
from guest.stacks import linear
from guest.system import (BUILD, KERNEL, LIKE, NOBODY, PARAMS, attempt, equal, needs, read, run,
                          spawn, wait_for, write)
from guest.tool import check, fails, having, iolat

RELEASE = os.uname().release
MODULES = f"/lib/modules/{RELEASE}"
FILE = f"{MODULES}/updates/iolat.ko"
CERTIFICATE = "/var/lib/dkms/mok.pub"


def put(path, content=b""):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    Path(path).write_bytes(content)


def mount(kind, folder):
    run("/boot/busybox", "mount", "-t", kind, kind, folder)
    defer(run, "/boot/busybox", "umount", folder)


def needs_securityfs():
    """The tool knows a mounted securityfs by its list of security modules."""
    needs("SECURITYFS")
    needs("SECURITY")


def own_system():
    """Give the guest a /lib/modules with no module, and a /usr/src with iolat's source."""
    os.unlink("/lib")
    defer(os.symlink, "usr/lib", "/lib")
    os.makedirs(f"{MODULES}/updates")
    defer(shutil.rmtree, "/lib")
    for name in set(os.listdir("/usr/lib")) - {"modules"}:
        os.symlink(f"/usr/lib/{name}", f"/lib/{name}")
    mount("tmpfs", "/usr/src")
    mount("tmpfs", "/var")
    put(f"/usr/src/iolat-{read('/iolat/VERSION')}/dkms.conf")
    run("depmod")


def install(path=f"{BUILD}/iolat.ko"):
    shutil.copy(path, FILE)
    run("depmod")


def mend(verdict):
    run("sh", "-ec", verdict["command"].replace("sudo ", ""))


def new_key():
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", "/CN=DKMS module signing key", "-keyout", "/var/key", "-outform", "DER",
        "-out", "/var/certificate")
    return Path("/var/certificate").read_bytes()


@scenario(ONE, load=False)
def a_module_that_is_not_loaded_is_explained():
    """Lockdown would last until the guest ends, so the files that report it are made up."""
    needs_securityfs()
    fails(1, "whether iolat.ko is built is unknown")
    own_system()
    fails(1, f"not built for this kernel, {RELEASE}; the kernel's headers are missing; run 'sudo "
          f"apt-get install linux-headers-{RELEASE} && sudo dkms install "
          f"iolat/{read('/iolat/VERSION')} -k {RELEASE}'", **NOBODY)
    assert "\niolat_up 0\n" in iolat("export", "prometheus")
    put(f"{MODULES}/build/Makefile")
    install()
    mount("securityfs", "/sys/kernel/security")
    fails(1, "not loaded; load it with 'sudo modprobe iolat'\n")
    equal(having("off", check(0, **NOBODY)), {"loaded", "export", "recorder"})
    assert not os.path.exists("/sys/module/iolat")

    mount("tmpfs", "/sys/kernel/security")
    put("/sys/kernel/security/lockdown", b"none [integrity] confidentiality\n")
    fails(1, "lockdown is on, and iolat.ko is unsigned")
    mount("tmpfs", "/sys/firmware")
    put("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca", b"\6\0\0\0\1")
    put(enrolled := "/sys/firmware/efi/efivars/MokListRT-605dab50-e046", new_key())
    put(CERTIFICATE, certificate := new_key())
    run(f"/cache/kernels/{KERNEL}/build/scripts/sign-file", "sha256", "/var/key", CERTIFICATE, FILE)
    fails(1, 'Secure Boot is on, and iolat.ko is signed by "DKMS module signing key", whose key '
          "is not enrolled")
    fails(1, f"run 'sudo mokutil --import {CERTIFICATE}'", **NOBODY)
    put(enrolled, certificate)
    fails(1, "not loaded; load it with 'sudo modprobe iolat'\n", **NOBODY)
    put(FILE, b"half a module")
    fails(1, f"not built for this kernel, {RELEASE}; {FILE} is damaged")


@scenario(("5.10", "6.12"))
def what_this_kernel_cannot_show():
    reads(disk := NullDisk())
    verdicts = check(4, **NOBODY)
    equal(having("unknown", verdicts), {"built", "signed"})
    for topic in ("limits", "inflight"):
        equal(disk.name in verdicts[topic]["devices"], LIKE == "5.10", verdicts[topic])


@scenario(ONE)
def a_working_host_passes_and_its_commands_mend():
    needs_securityfs()
    own_system()
    install()
    mount("securityfs", "/sys/kernel/security")
    mount("tmpfs", "/run")
    volume = linear(disk := NullDisk())
    disk["enabled"] = 0
    verdicts = check(0)
    equal(having("off", verdicts), {"fsync", "disabled", "export", "recorder"})
    equal(verdicts["disabled"]["devices"], [disk.name])
    assert read(f"{volume.sys}/dm/name") in verdicts["phases"]["devices"], verdicts
    mend(verdicts["disabled"])
    mend(verdicts["fsync"])
    write(f"{PARAMS}/enabled", 0)
    mend(check(0)["loaded"])

    put("/run/systemd/system/multi-user.target.wants/iolat.service")
    put("/run/systemd/system/multi-user.target.wants/iolat-record.service")
    equal(having("problem", check(3)), {"export", "recorder"})
    os.mkdir("/run/iolat")
    os.makedirs("/var/lib/iolat", 0o750)
    os.mkdir("/run/systemd/units")
    for service in ("iolat-textfile", "iolat-record"):
        os.symlink("id", f"/run/systemd/units/invocation:{service}.service")
    iolat("export", "prometheus", "-o", "/run/iolat/iolat.prom")
    spawn("iolat", "record", "-o", recording := "/var/lib/iolat/iolat.db")
    wait_for(lambda: not attempt("iolat", "-f", recording).returncode, "the first commit")
    # Even the recorder of an idle host keeps its file fresh.
    os.utime(recording, (0, 0))
    wait_for(lambda: os.stat(recording).st_mtime, "the next commit")
    equal(having("off", check(0)), set())
    equal(having("unknown", check(4, **NOBODY)), {"recorder"})
