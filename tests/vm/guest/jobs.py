# SPDX-License-Identifier: GPL-2.0
"""Workloads that are functions of the test."""

import ctypes
import os
import signal
import traceback

from guest.registry import defer

PR_SET_NAME = 15


class Job:
    """A function in a named process of its own. Starting a program would wait for the host."""

    def __init__(self, name, function, *args):
        self.pid = os.fork()
        if self.pid:
            defer(self.stop)
            return
        try:
            ctypes.CDLL(None).prctl(PR_SET_NAME, name.encode())
            function(*args)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def stop(self):
        """The jobs never end by themselves, so one that has ended has failed."""
        if self.pid:
            pid, self.pid = self.pid, None
            os.kill(pid, signal.SIGKILL)
            assert os.WIFSIGNALED(os.waitpid(pid, 0)[1]), "a job failed"


def forget(path):
    with open(path, "rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
