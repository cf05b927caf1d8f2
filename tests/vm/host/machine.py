# SPDX-License-Identifier: GPL-2.0
"""Booting a throwaway QEMU guest and judging how it ended."""

import lzma
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]

BOOT_PATIENCE = 180
SPLAT_LINES = 40

SPLAT = re.compile(
    r"BUG:|WARNING:|Oops|Kernel panic|Call Trace:|UBSAN:|general protection fault"
    r"|INFO: (task|rcu|trying)|rcu: INFO|BUG at")


def script(name, *args):
    return subprocess.run([TOP / "scripts" / name, *args], check=True, text=True,
                          stdout=subprocess.PIPE).stdout.strip()


def boot_modules(root):
    """The modules that mounting the host's folders needs, in loading order."""
    release, = os.listdir(root / "lib/modules")
    plan = subprocess.check_output(
        ["/sbin/modprobe", "-C", "/dev/null", "-d", root, "-S", release, "--show-depends", "-a",
         "virtio_pci", "9pnet_virtio", "9p"], text=True)
    return [Path(path) for path in dict.fromkeys(re.findall(r"^insmod (\S+)", plan, re.M))]


def make_initramfs(kernel_dir, userland, work):
    tree = work / "initramfs"
    (tree / "boot/modules").mkdir(parents=True)
    shutil.copy(userland / "bin/busybox", tree / "boot")
    shutil.copy(TOP / "tests/vm/guest/init", tree)
    # Of the host's /etc, a guest gets only the index of libraries and the links to programs.
    shutil.copytree(TOP / "tests/vm/guest/etc", tree / "etc")
    shutil.copy("/etc/ld.so.cache", tree / "etc")
    for i, path in enumerate(boot_modules(kernel_dir / "root")):
        with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as module:
            (tree / f"boot/modules/{i:02}.ko").write_bytes(module.read())
    subprocess.run("chmod -R a+rX . && find . | cpio --quiet -o -H newc -R 0:0 >../initrd",
                   shell=True, cwd=tree, check=True)
    return work / "initrd"


def can_use_kvm():
    """/dev/kvm can exist where the CPU cannot back it."""
    return (os.access("/dev/kvm", os.R_OK | os.W_OK)
            and re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text()))


def drive(name):
    return ["-blockdev", f"null-co,node-name={name},size=1073741824,read-zeroes=on,discard=unmap"]


def disks():
    """One virtio disk, one plain NVMe namespace, and one namespace with two paths."""
    return [
        *drive("virtio"), "-device", "virtio-blk-pci,drive=virtio,serial=VIRTIO01",
        *drive("plain"), "-device", "nvme,drive=plain,serial=PLAIN01",
        "-device", "nvme-subsys,id=pair,nqn=pair",
        "-device", "nvme,id=path0,subsys=pair,serial=PAIR01",
        "-device", "nvme,id=path1,subsys=pair,serial=PAIR01",
        *drive("shared"), "-device", "nvme-ns,drive=shared,bus=path0,shared=on"]


def share(tag, path, writable=False):
    path = str(path).replace(",", ",,")
    return ["-virtfs", f"local,path={path},mount_tag={tag},security_model=none,"
            f"multidevs=remap,readonly={'off' if writable else 'on'}"]


class Guest:
    """
    With exact_clock, a guest nanosecond is one instruction and idle time is
    skipped: times repeat whatever else the host does, and sleeping is free.
    """

    def __init__(self, kernel, log_name, exact_clock=False, cpus=2, possible_cpus=None,
                 plugin=None):
        self.kernel = kernel
        self.exact_clock = exact_clock
        self.cpus = cpus
        self.possible_cpus = possible_cpus or cpus
        self.plugin = ["-plugin", plugin] if plugin else []
        self.console = TOP / "build/logs" / f"{log_name}.log"
        self.problems = []

    def qemu(self, work):
        kernel_dir = Path(script("kernel", self.kernel))
        arm = self.kernel == "arm64-guest"
        userland = kernel_dir / "root" if arm else Path("/")
        if arm:
            machine = [script("qemu", "aarch64"), "-machine", "virt", "-cpu", "cortex-a76",
                       "-chardev", "stdio,id=out", "-device", "pci-serial,chardev=out"]
            ports = "console=ttyAMA0 PORT=/dev/ttyS0"
        else:
            machine = [script("qemu"), "-machine", "q35", "-serial", "stdio"]
            ports = "console=ttyS0 PORT=/dev/ttyS1"
        # With norandmaps, QEMU translates a program once and not at every start.
        append = (f"{ports} loglevel=5 panic=-1 oops=panic panic_on_warn=1 norandmaps "
                  "init_on_alloc=0 tsc=reliable no_timer_check 8250.nr_uarts=2 "
                  f"KERNEL={self.kernel}")
        if self.exact_clock:
            absent = f",maxcpus={self.possible_cpus}" if self.possible_cpus > 2 else ""
            cpus = ["-smp", f"1{absent}", "-icount", "shift=0,sleep=off"]
            # Waiting for an emulated drive can make the clock leap to the next timer.
            append += " EXACT_CLOCK=1 nowatchdog rcupdate.rcu_cpu_stall_suppress=1"
            append += " sysctl.kernel.hung_task_timeout_secs=0"
        else:
            cpus = ["-smp", str(self.possible_cpus), "-accel",
                    "kvm" if can_use_kvm() and not arm else "tcg"]
            # Clearing huge pages and testing ciphers are slow under emulation.
            append += (f" mitigations=off maxcpus={self.cpus} transparent_hugepage=never audit=0"
                       " cryptomgr.notests=1")
        return [
            machine[0], "-serial", f"file:{self.console}", *machine[1:],
            "-m", "1536", *cpus, "-nodefaults",
            "-display", "none", "-no-reboot", "-kernel", kernel_dir / "vmlinuz",
            "-initrd", make_initramfs(kernel_dir, userland, work), "-append", append,
            *share("usr", userland / "usr"), *share("alternatives", "/etc/alternatives"),
            *share("iolat", TOP), *share("cache", kernel_dir.parents[1]),
            *share("out", work / "out", writable=True), *disks(), *self.plugin]

    def run(self, command, patience=300, keep=None):
        """
        Yield the lines that a shell command prints. Afterwards, see self.problems. What it
        leaves in /out is copied to the folder keep.
        """
        self.console.parent.mkdir(parents=True, exist_ok=True)
        self.console.write_text("")
        status = None
        with tempfile.TemporaryDirectory(prefix="iolat-guest.") as folder:
            work = Path(folder)
            (work / "out").mkdir()
            (work / "out/command").write_text(command)
            for line in booted(self.qemu(work), patience):
                if line.startswith("guest-exit: "):
                    status = int(line.split()[1])
                else:
                    yield line
            if keep:
                (work / "out/command").unlink()
                shutil.copytree(work / "out", keep, dirs_exist_ok=True)

        console = self.console.read_text(errors="replace").splitlines()
        start = next((i for i, line in enumerate(console) if SPLAT.search(line)), len(console))
        # The console of a CI machine is lost, so the verdict has to carry the report itself.
        self.problems = [f"splat: {line}" for line in console[start:start + SPLAT_LINES]]
        if status is None:
            self.problems.append("no verdict: the guest died or hung")
        elif status:
            self.problems.append(f"the command exited with {status}")
        if self.problems:
            self.problems.append(f"the console is in {self.console}")


def booted(argv, patience):
    """An emulated kernel can hang while it boots, before any test. That gets a second try."""
    for _ in range(2):
        lines = lines_of(argv, BOOT_PATIENCE, patience)
        if next(lines, None) is not None:
            return lines
        print("a guest did not boot", file=sys.stderr, flush=True)
    return ()


def lines_of(argv, patience, later_patience):
    """A program's output. It is killed once it has been silent for too long."""
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                          errors="replace") as process:
        try:
            while True:
                watchdog = threading.Timer(patience, process.kill)
                watchdog.daemon = True
                watchdog.start()
                line = process.stdout.readline()
                watchdog.cancel()
                patience = later_patience
                if not line:
                    return
                yield line.rstrip("\r\n")
        finally:
            process.kill()
