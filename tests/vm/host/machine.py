# SPDX-License-Identifier: GPL-2.0
"""Booting a throwaway QEMU guest and judging how it ended."""

import lzma
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

from guest.registry import KERNELS, LIKE_ONE, ONE, STOCK, is_vendors

TOP = Path(__file__).resolve().parents[3]

BOOT_PATIENCE = 180
MEMORY_MB = 1536
SPLAT_LINES = 40

# For each stock kernel, a feature of module/compat/features.c that the one before it lacks.
SIGNS = (("newest", "ISSUE_TIME_FLAG"), ("6.12", "PLUG_CLOCK"), ("6.1", "PUBLIC_TAGS"))

SPLAT = re.compile(
    r"BUG:|WARNING:|Oops|Kernel panic|Call Trace:|UBSAN:|general protection fault"
    r"|INFO: (task|rcu|trying)|rcu: INFO|BUG at")


def script(name, *args):
    return subprocess.run([TOP / "scripts" / name, *args], check=True, text=True,
                          stdout=subprocess.PIPE).stdout.strip()


def kernel_named(text):
    """The name of a test kernel, or the name that the kernel in a folder is given."""
    if text in KERNELS + LIKE_ONE:
        return text
    try:
        return Path(script("kernel", text)).name
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)


def like(kernel):
    """The stock kernel whose scenarios suit this one. A vendor's is known by its headers."""
    if not is_vendors(kernel):
        return ONE[0] if kernel in LIKE_ONE else kernel
    detected = (TOP / "build" / kernel / "module/compat/detected.h").read_text().split()
    return next((name for name, sign in SIGNS if f"IOLAT_HAVE_{sign}" in detected), STOCK[0])


def boot_modules(root):
    """The filesystem for the host's folders, and its modules in loading order. RHEL has no 9p."""
    release, = os.listdir(root / "lib/modules")
    for names in (["9pnet_virtio", "9p"], ["virtiofs"]):
        plan = subprocess.run(["/sbin/modprobe", "-C", "/dev/null", "-d", root, "-S", release,
                               "--show-depends", "-a", "virtio_pci", *names],
                              text=True, capture_output=True)
        if not plan.returncode:
            paths = dict.fromkeys(re.findall(r"^insmod (\S+)", plan.stdout, re.M))
            return names[-1], list(map(Path, paths))
    raise RuntimeError(f"a guest needs virtio_pci, and 9p or virtiofs: {plan.stderr}")


def make_initramfs(modules, userland, work):
    tree = work / "initramfs"
    shutil.rmtree(tree, ignore_errors=True)
    (tree / "boot/modules").mkdir(parents=True)
    shutil.copy(userland / "bin/busybox", tree / "boot")
    shutil.copy(TOP / "tests/vm/guest/init", tree)
    # Of the host's /etc, a guest gets only the index of libraries and the links to programs.
    shutil.copytree(TOP / "tests/vm/guest/etc", tree / "etc")
    shutil.copy("/etc/ld.so.cache", tree / "etc")
    for i, path in enumerate(modules):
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


def share_by_9p(tag, path, writable):
    path = str(path).replace(",", ",,")
    return ["-virtfs", f"local,path={path},mount_tag={tag},security_model=none,"
            f"multidevs=remap,readonly={'off' if writable else 'on'}"]


def share_by_virtiofs(tag, path, writable, address, servers):
    """The server takes one connection. It is stopped when the stack servers is closed."""
    with socket.socket(socket.AF_UNIX) as listener:
        address.unlink(missing_ok=True)
        listener.bind(str(address))
        listener.listen()
        server = servers.enter_context(subprocess.Popen(
            [script("qemu", "virtiofsd"), f"--fd={listener.fileno()}", f"--shared-dir={path}",
             "--sandbox=none", "--cache=always", "--log-level=error", "--inode-file-handles=never",
             *([] if writable else ["--readonly"])], pass_fds=[listener.fileno()]))
    servers.callback(server.kill)
    return ["-chardev", f"socket,id={tag}-fs,path={address}",
            "-device", f"vhost-user-fs-pci,chardev={tag}-fs,tag={tag}"]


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
        self.servers = ExitStack()

    def shares(self, filesystem, folders, work):
        if filesystem == "9p":
            return [word for tag, path in folders.items()
                    for word in share_by_9p(tag, path, tag == "out")]
        return ["-object", f"memory-backend-memfd,id=ram,size={MEMORY_MB}M,share=on",
                "-machine", "memory-backend=ram",
                *(word for tag, path in folders.items() for word in
                  share_by_virtiofs(tag, path, tag == "out", work / f"{tag}.sock", self.servers))]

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
        filesystem, modules = boot_modules(kernel_dir / "root")
        folders = {"usr": userland / "usr", "alternatives": "/etc/alternatives", "iolat": TOP,
                   "cache": kernel_dir.parents[1], "out": work / "out"}
        # virtiofsd writes into the guest's memory unseen by QEMU, which would go on running its
        # translation of the code that a page held before. It forgets that when the page is zeroed.
        zeroed = int(filesystem == "virtiofs")
        # With norandmaps, QEMU translates a program once and not at every start.
        append = (f"{ports} loglevel=5 panic=-1 oops=panic panic_on_warn=1 norandmaps "
                  f"init_on_alloc={zeroed} tsc=reliable no_timer_check 8250.nr_uarts=2 "
                  f"KERNEL={self.kernel} SHARES={filesystem}")
        if is_vendors(self.kernel):
            # Scenarios count on these, which some vendors build in but switch off.
            append += " psi=1 sysctl.kernel.io_uring_disabled=0 nvme_core.multipath=Y"
            append += f" LIKE={like(self.kernel)}"
        if self.exact_clock:
            # Since 6.9, Linux ignores the absent CPUs of a socket that has a present one.
            most = self.possible_cpus
            absent = f",maxcpus={most},sockets={most}" if most > 2 else ""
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
            "-m", str(MEMORY_MB), *cpus, "-nodefaults",
            "-display", "none", "-no-reboot", "-kernel", kernel_dir / "vmlinuz",
            "-initrd", make_initramfs(modules, userland, work), "-append", append,
            *self.shares(filesystem, folders, work), *disks(), *self.plugin]

    def run(self, command, patience=300, keep=None):
        """
        Yield the lines that a shell command prints. Afterwards, see self.problems. What it
        leaves in /out is copied to the folder keep.
        """
        self.console.parent.mkdir(parents=True, exist_ok=True)
        self.console.write_text("")
        status = None
        with tempfile.TemporaryDirectory(prefix="iolat-guest.") as folder, self.servers:
            work = Path(folder)
            (work / "out").mkdir()
            (work / "out/command").write_text(command)
            for line in booted(lambda: self.qemu(work), patience):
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


def booted(command, patience):
    """An emulated kernel can hang while it boots, before any test. That gets a second try."""
    for _ in range(2):
        lines = lines_of(command(), BOOT_PATIENCE, patience)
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
