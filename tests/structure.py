#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The code keeps its layers, the reporter stays small, and uapi/ keeps to its specification."""

import graphlib
import re
import subprocess
import sys
from pathlib import Path

from host.checks import check, run_checks
from host.machine import TOP, script

# A folder may use itself and the folders before it. The files at the top come last.
LAYERS = {
    "module": ("compat", "stats", "device", "probe", "control", "iface", "module"),
    "tool": ("base", "model", "store", "source", "analysis", "diagnosis", "view", "watch", "cmd",
             "tool"),
}


def output(*argv, **options):
    return subprocess.run(argv, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def symbols(path, *flags):
    return set(output("nm", "--just-symbols", *flags, path).split())


def assert_layered(part, objects):
    """The folder objects holds an object file for each source file of the part."""
    sources = sorted((TOP / part).rglob("*.c"))
    built = {source: objects / source.relative_to(TOP).with_suffix(".o") for source in sources
             if source.parent.name != "compat"}
    owners = {name: source for source, path in built.items()
              for name in symbols(path, "--extern-only", "--defined-only")}
    calls = {source: {owners[name] for name in symbols(path, "--undefined-only") if name in owners}
             for source, path in built.items()}
    assert sum(map(len, calls.values())) > len(calls), "the object files are not this part's"
    # This raises an error that names the files of a circle.
    graphlib.TopologicalSorter(calls).prepare()

    rank = LAYERS[part].index
    for source in sources + sorted((TOP / part).rglob("*.h")):
        included = re.findall(r'^#include "(\w+/[\w.]+)"', source.read_text(), re.M)
        for used in (*map(Path, included), *calls.get(source, ())):
            assert rank(used.parent.name) <= rank(source.parent.name), f"{source} uses {used}"


@check
def the_module_has_layers_and_no_circle_of_calls():
    script("build-module", "6.12")
    assert_layered("module", TOP / "build/6.12")


@check
def the_tool_has_layers_and_no_circle_of_calls():
    assert_layered("tool", TOP / "build/obj")


@check
def the_reporter_is_made_of_core_alone():
    """Its link shows that core/ calls nothing of analyze/."""
    for source in (TOP / "tool/core").rglob("*.[ch]"):
        for name in re.findall(r'^#include "(.*)"', source.read_text(), re.M):
            homes = (TOP / "tool/core" / name, TOP / "uapi" / name)
            assert ".." not in name and any(map(Path.exists, homes)), f"{source} uses {name}"
    needed = re.findall(r"NEEDED +lib(.*)\.so", output("objdump", "-p", TOP / "build/iolat"))
    assert set(needed) - {"c", "m"} == {"nl-3", "nl-genl-3", "json-c", "udev"}, needed


@check
def the_reporter_does_not_grow():
    """The aim is 10,000 lines, headers included. Lower this bound as the reporter nears that."""
    lines = sum(path.read_text().count("\n") for path in (TOP / "tool/core").rglob("*.[ch]"))
    assert 0 < lines <= 10800, lines


@check
def no_header_of_analyze_is_hidden_by_one_of_core():
    core, analyze = ({path.relative_to(part) for path in part.rglob("*.h")}
                     for part in (TOP / "tool/core", TOP / "tool/analyze"))
    assert core and analyze and not core & analyze, core & analyze


@check
def no_source_prints_or_exits():
    """Running out of memory is the one exception, and base/ handles that."""
    banned = {"note", "fail", "usage_error", "messages_print", "exit", "stdout", "stderr", "puts",
              "printf", "__printf_chk"}
    for folder in ("model", "source", "analysis", "diagnosis"):
        for source in (TOP / "tool").glob(f"*/{folder}/*.c"):
            path = TOP / "build/obj" / source.relative_to(TOP).with_suffix(".o")
            used = symbols(path, "--undefined-only") & banned
            assert not used, f"{source} uses {used}"


def specified_numbers():
    """Returns the C name and the value of everything that the specification numbers."""
    linux = Path(script("kernel", "source"))
    sys.path.append(str(linux / "tools/net/ynl"))
    from lib import SpecFamily

    spec = SpecFamily(TOP / "uapi/iolat.yaml",
                      linux / "Documentation/netlink/genetlink-legacy.yaml")
    numbers = {"family-version": spec["version"]}
    for name, counter in (("op", "all-ops"), ("phase", "all-phases"), ("by", "by"),
                          ("class", "classes"), ("state", "states"), ("ring", "rings")):
        entries = spec.consts[name].entries
        numbers |= {f"{name}-{entry.name}": entry.value for entry in entries.values()}
        numbers[f"nr-{counter}"] = len(entries)
    numbers |= {"nr-ops": numbers["op-fsync"], "nr-phases": numbers["phase-admit"]}
    for flag in spec.consts["io-flags"].entries.values():
        numbers[f"io-{flag.name}"] = flag.user_value()
    for command in spec.msgs.values():
        numbers[f"cmd-{command.name}"] = command.value
    for group in spec.attr_sets.values():
        numbers |= {f"a-{group.name}-{attr.name}": attr.value for attr in group.attrs.values()}
        numbers[f"a-{group.name}-max"] = max(attr.value for attr in group.attrs.values())
    return {"IOLAT_" + name.upper().replace("-", "_"): value for name, value in numbers.items()}


@check
def the_header_has_the_numbers_of_the_specification():
    """
    The kernel's generator is not used, because it writes neither the released names nor the
    packed struct, and its policies refuse the pad attributes that released clients may send.
    """
    numbers, header = specified_numbers(), TOP / "uapi/iolat.h"
    declared = set(re.findall(r"^\t(IOLAT_\w+)", header.read_text(), re.M))
    assert declared == numbers.keys() - {"IOLAT_FAMILY_VERSION"}, declared ^ numbers.keys()
    output("cc", "-fsyntax-only", "-include", header, "-xc", "-", input="".join(
        f'_Static_assert({name} == {value}, "{name}");\n' for name, value in numbers.items()))


@check
def the_header_keeps_the_released_numbers():
    """Programs loop up to the counts of ops and phases, so only other counts may grow."""
    def values(folder):
        program = "".join(f'printf("%lld ", (long long){name});' for name in names)
        output("cc", "-include", "stdio.h", "-include", folder / "uapi/iolat.h", "-xc", "-", "-o",
               TOP / "build/numbers", input=f"int main(void) {{ {program} }}")
        return dict(zip(names, output(TOP / "build/numbers").split(), strict=True))

    released = Path(script("released"))
    names = re.findall(r"^(?:\t|#define )(IOLAT_\w+)(?:,| =|\s+[\d(])",
                       (released / "uapi/iolat.h").read_text(), re.M)
    names = [name for name in names if not re.search("^IOLAT_(NR_BY|A_[A-Z]+_MAX)$", name)]
    assert len(names) > 80 and values(TOP) == values(released)


run_checks("structure")
