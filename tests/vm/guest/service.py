# SPDX-License-Identifier: GPL-2.0
"""The recorder's unit, without systemd."""

import os

from guest.registry import defer
from guest.system import equal, exists, is_linux, read, spawn, wait_for


def as_the_service():
    """A program that runs iolat with the capabilities, limit and /proc that its unit gives it."""
    unit = dict(line.split("=", 1) for line in
                read("/iolat/deploy/systemd/iolat-record.service").splitlines()
                if "=" in line and line[0] != "#")
    caps = ",".join(["-all", *unit["AmbientCapabilities"].lower().replace("cap_", "+").split()])
    locked = int(unit["LimitMEMLOCK"].removesuffix("M")) << 20
    hide = f"/boot/busybox mount -t proc -o hidepid={unit['ProtectProc']} proc /proc &&"
    # On RHEL 8, all mounts of /proc share their options, so ProtectProc= can have no effect.
    if is_linux("4.18"):
        hide = ""
    with open("/tmp/as-the-service", "w") as script:
        script.write(f"""#!/bin/sh
            exec unshare -m sh -c '
                {hide}
                exec prlimit --memlock={locked} \\
                    setpriv --reuid 65534 --regid 65534 --clear-groups --no-new-privs \\
                    --inh-caps {caps} --ambient-caps {caps} iolat "$@"' - "$@"
            """)
    defer(os.unlink, script.name)
    os.chmod(script.name, 0o755)
    return script.name


def record_as_the_service(file, **options):
    """Returns the recorder once it has made the file. The exact clock may leap until then."""
    recorder = spawn(as_the_service(), "record", "-o", file, **options)
    wait_for(lambda: exists(file) or recorder.poll() is not None, "the recorder", 10000)
    equal(recorder.poll(), None, "the recorder's status")
    defer(os.unlink, file)
    return recorder
