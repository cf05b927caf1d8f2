# SPDX-License-Identifier: GPL-2.0
"""Which guests a choice of scenarios needs, as jobs for the queue."""

import compileall

from guest import registry
from host.jobs import NOT_RUN
from host.machine import TOP, like, script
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
        script("released", kernel)
    for result in results:
        if result.passed is None:
            yield 0, 0, f"{NOT_RUN} {label} {result.name}: {result.detail[-1]}"
            continue
        line = f"{'ok' if result.passed else 'FAIL':4} {label:6} {result.name}"
        yield int(result.passed), int(not result.passed), "\n     | ".join((line, *result.detail))


def is_for(kernel, name):
    """A vendor's kernel tries every scenario, and the guest finds out what that kernel lacks."""
    kernels = registry.declared[name].kernels
    if registry.is_vendors(kernel):
        return bool(kernels)
    # The last release is built for none of the kernels that only resemble 6.12.
    return (kernel if name.startswith("released.") else like(kernel)) in kernels


def guest_jobs(kernel, wanted=lambda name: True):
    """Returns a job for each guest of a kernel, the longest first."""
    for path in sorted((TOP / "tests/vm/scenarios").glob("*.py")):
        registry.load_file(path.stem)
    # A guest cannot write bytecode, and would compile the files at each start.
    compileall.compile_dir(TOP / "tests/vm", quiet=1)

    jobs = []
    for suffix, exact_clock, cpus in KINDS:
        names = [name for name, scenario in registry.declared.items()
                 if is_for(kernel, name) and wanted(name)
                 and (scenario.exact_clock, scenario.possible_cpus) == (exact_clock, cpus)]
        if names:
            results = run_in_guest(kernel, exact_clock, names, kernel + suffix, cpus=cpus)
            jobs.append((kernel + suffix, follow(kernel, kernel, results, names)))
    return jobs + [(f"planted-{name}", follow("runner", kernel, run_selftest(name)))
                   for name, (its_kernel, *_) in PLANTED.items()
                   if its_kernel == kernel and wanted(f"runner.notices_{name}")]
