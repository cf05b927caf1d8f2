# SPDX-License-Identifier: GPL-2.0
"""The KUnit suites in tests/kunit."""

import re
from glob import glob

from guest.registry import defer, scenario
from guest.system import BUILD, equal, insmod, needs, read, rmmod


@scenario(("debug",), load=False, cpus=2)
def suites():
    needs("KUNIT_DEBUGFS")
    insmod(f"{BUILD}/tests/kunit/iolat_kunit.ko")
    defer(rmmod, "iolat_kunit")
    results = "\n".join(map(read, glob("/sys/kernel/debug/kunit/iolat_*/results")))
    sources = "\n".join(map(read, glob("/iolat/tests/kunit/*_test.c")))
    assert "not ok" not in results, results
    equal(sorted(re.findall(r"^ +ok \d+ (\w+)$", results, re.M)),
          sorted(re.findall(r"KUNIT_CASE\((\w+)\)", sources)))
