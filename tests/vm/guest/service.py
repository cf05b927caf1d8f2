# SPDX-License-Identifier: GPL-2.0
"""The recorder's unit, without systemd."""

import os

from guest.registry import Lacking, defer
from guest.system import read


def as_the_service():
    """A program that runs iolat with the capabilities, limit and /proc that its unit gives it."""
    if os.uname().release.startswith("4."):
        raise Lacking("mounts of /proc that have options of their own")
    unit = dict(line.split("=", 1) for line in
                read("/iolat/deploy/systemd/iolat-record.service").splitlines()
                if "=" in line and line[0] != "#")
    caps = ",".join(["-all", *unit["AmbientCapabilities"].lower().replace("cap_", "+").split()])
    locked = int(unit["LimitMEMLOCK"].removesuffix("M")) << 20
    with open("/tmp/as-the-service", "w") as script:
        script.write(f"""#!/bin/sh
            exec unshare -m sh -c '
                /boot/busybox mount -t proc -o hidepid={unit["ProtectProc"]} proc /proc &&
                exec prlimit --memlock={locked} \\
                    setpriv --reuid 65534 --regid 65534 --clear-groups --no-new-privs \\
                    --inh-caps {caps} --ambient-caps {caps} iolat "$@"' - "$@"
            """)
    defer(os.unlink, script.name)
    os.chmod(script.name, 0o755)
    return script.name
