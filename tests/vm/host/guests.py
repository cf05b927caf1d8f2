# SPDX-License-Identifier: GPL-2.0
"""Which guests a choice of scenarios needs, as jobs for the queue."""

import compileall

from guest import registry
from host.jobs import NOT_RUN
from host.machine import TOP, like, script
from host.selftest import PLANTED, run_selftest
from host.suite import Result, run_in_guest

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
        if result.passed is None:
            yield 0, 0, f"{NOT_RUN} {label} {result.name}: {result.detail[-1]}"
            continue
        line = f"{'ok' if result.passed else 'FAIL':4} {label:6} {result.name}"
        yield int(result.passed), int(not result.passed), "\n     | ".join((line, *result.detail))


def obstacle(kernel, name):
    """Why a scenario is not for this kernel, or None."""
    kernels, model = registry.declared[name].kernels, like(kernel)
    if kernel != model and name.startswith("released."):
        return f"the last release is built only for {kernels[0]}"
    # To save time, CI runs many scenarios on 6.12 that would suit any kernel after 5.10. Those
    # that it runs on the newest too, but not on 5.10, need a recent one.
    suits_newer = "6.12" in kernels and ("5.10" in kernels or "newest" not in kernels)
    if model in kernels or registry.is_vendors(kernel) and model in registry.NEWER and suits_newer:
        return None
    return f"it is written for {' or '.join(kernels)}, and this kernel is like {model}"


def guest_jobs(kernel, wanted=lambda name: True):
    """Returns a job for each guest of a kernel, the longest first."""
    for path in sorted((TOP / "tests/vm/scenarios").glob("*.py")):
        registry.load_file(path.stem)
    # A guest cannot write bytecode, and would compile the files at each start.
    compileall.compile_dir(TOP / "tests/vm", quiet=1)

    if registry.is_vendors(kernel):
        script("build-module", kernel)
    obstacles = {name: obstacle(kernel, name) for name, scenario in registry.declared.items()
                 if scenario.kernels and wanted(name)}
    left = [Result(name, None, [reason]) for name, reason in obstacles.items() if reason]
    jobs = [(kernel, follow(kernel, kernel, left))] if left and registry.is_vendors(kernel) else []
    for suffix, exact_clock, cpus in KINDS:
        names = [name for name, scenario in registry.declared.items()
                 if name in obstacles and not obstacles[name]
                 and (scenario.exact_clock, scenario.possible_cpus) == (exact_clock, cpus)]
        if names:
            results = run_in_guest(kernel, exact_clock, names, kernel + suffix, cpus=cpus)
            jobs.append((kernel + suffix, follow(kernel, kernel, results, names)))
    return jobs + [(f"planted-{name}", follow("runner", kernel, run_selftest(name)))
                   for name, (its_kernel, *_) in PLANTED.items()
                   if its_kernel == kernel and wanted(f"runner.notices_{name}")]
