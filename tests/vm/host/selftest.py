# SPDX-License-Identifier: GPL-2.0
"""Proof that the runner fails a guest in which something went wrong."""

from host.suite import Result, run_in_guest

# For each guest: its kernel, the faults, the host's patience, and what must fail and why.
PLANTED = {
    "wrong_result_and_report": ("6.1", ["wrong_result", "missing_driver", "report"], 300, {
        "planted.missing_driver": "lacks the module no_such_driver",
        "planted.wrong_result": "got 1, expected 2", "healthy_guest": "splat: "}),
    "warning": ("6.1", ["warning"], 300, {
        "planted.warning": "no verdict", "healthy_guest": "WARNING:"}),
    "power_cut": ("6.1", ["power_cut"], 300, {
        "planted.power_cut": "no verdict", "healthy_guest": "no verdict"}),
    "hang": ("6.1", ["hang"], 15, {
        "planted.hang": "no verdict", "healthy_guest": "no verdict"}),
    "leak": ("debug", ["leak"], 300, {"no_leaks": "unreferenced object"}),
}


def run_selftest(name):
    kernel, faults, patience, expected = PLANTED[name]
    results = run_in_guest(kernel, False, [f"planted.{fault}" for fault in faults],
                           f"planted-{name}", patience)
    failed = {result.name: "\n".join(result.detail) for result in results if not result.passed}
    caught = failed.keys() == expected.keys() and all(expected[n] in failed[n] for n in failed)
    yield Result(f"notices_{name}", caught, [] if caught else [f"what failed: {failed}"])
