# SPDX-License-Identifier: GPL-2.0
"""Which guests a choice of scenarios needs, as jobs for the queue."""

import compileall

from guest import registry
from host.machine import TOP, script
from host.selftest import PLANTED, run_selftest
from host.suite import run_in_guest

# Scenarios share a guest if they agree in these: its suffix, the exact clock, and its most CPUs.
KINDS = (("", False, 2), ("-torture", False, 4), ("-exact", True, 2),
         ("-large", True, registry.MANY_CPUS))


def follow(label, kernel, results, names=()):
    script("build-module", kernel)
    if "plain.the_build_option" in names:
        script("build-module", "--plain", kernel)
    if any(name.startswith("released.") for name in names):
        script("released")
    for result in results:
        line = f"{'ok' if result.passed else 'FAIL':4} {label:6} {result.name}"
        yield int(result.passed), int(not result.passed), "\n     | ".join((line, *result.detail))


def guest_jobs(kernel, wanted=lambda name: True):
    """Returns a job for each guest of a kernel, the longest first."""
    for path in sorted((TOP / "tests/vm/scenarios").glob("*.py")):
        registry.load_file(path.stem)
    # A guest cannot write bytecode, and would compile the files at each start.
    compileall.compile_dir(TOP / "tests/vm", quiet=1)

    like = registry.ONE[0] if kernel in registry.LIKE_ONE else kernel
    jobs = []
    for suffix, exact_clock, cpus in KINDS:
        names = [name for name, scenario in registry.declared.items()
                 if wanted(name) and like in scenario.kernels
                 and (scenario.exact_clock, scenario.possible_cpus) == (exact_clock, cpus)]
        # The release is built for one kernel only.
        names = [name for name in names if kernel == like or not name.startswith("released.")]
        if names:
            results = run_in_guest(kernel, exact_clock, names, kernel + suffix, cpus=cpus)
            jobs.append((kernel + suffix, follow(kernel, kernel, results, names)))
    return jobs + [(f"planted-{name}", follow("runner", kernel, run_selftest(name)))
                   for name, (its_kernel, *_) in PLANTED.items()
                   if its_kernel == kernel and wanted(f"runner.notices_{name}")]
