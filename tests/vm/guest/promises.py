# SPDX-License-Identifier: GPL-2.0
"""What it means for today's output to keep the promises of the last release's."""

import json
import math
import re


def assert_extends(new, old, path):
    """JSON may gain fields, but all that it had keeps its value."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), f"{path} lost {old.keys() - new.keys()}"
        for key, value in old.items():
            assert_extends(new[key], value, f"{path}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), f"{path}: {new} was {old}"
        for i, value in enumerate(old):
            assert_extends(new[i], value, f"{path}[{i}]")
    else:
        assert new == old, f"{path}: {new!r} was {old!r}"


def is_same_count(new, old):
    """Without -p, the release rounded counts in powers of 1024."""
    ours, theirs = re.fullmatch(r"([\d.]+)([KM])", new), re.fullmatch(r"([\d.]+)([KM]?)", old)
    return ours and theirs and math.isclose(
        float(ours[1]) * 1000 ** " KM".index(ours[2]),
        float(theirs[1]) * 1024 ** " KM".index(theirs[2]), rel_tol=0.01)


def assert_same_promise(command, new, old, moving=()):
    """Compare the outputs of a command. The JSON fields in moving only have to exist."""
    def parse(text):
        return [json.loads(line, object_hook=lambda fields: {
            key: None if key in moving else value for key, value in fields.items()})
            for line in text.splitlines()]

    def corrected(fields):
        """The release could give a percentile above the maximum."""
        for key, ns in fields.get("percentiles_ns", {}).items():
            fields["percentiles_ns"][key] = ns and min(ns, fields["max_ns"])
        return fields

    assert old, f"the release printed nothing for '{command}'"
    if command.startswith("export"):
        new, old = (re.sub(r'tool_version="[^"]+"', "tool_version", text) for text in (new, old))
        lost = {line for line in old.splitlines() if not line.startswith("# HELP")}
        lost -= set(new.splitlines())
        assert not lost, f"'{command}' lost {sorted(lost)[:5]}"
    elif "-j" in command.split():
        old = json.loads(json.dumps(parse(old)), object_hook=corrected)
        assert_extends(parse(new), old, command)
    else:
        # A line of -H may gain fields at its end.
        new, old = ([dict(enumerate(line.split("\t"))) for line in text.splitlines()]
                    for text in (new, old))
        for ours, theirs in zip(new, old) if "-H" in command.split() else ():
            theirs.update({i: ours[i] for i in ours if is_same_count(ours[i], theirs.get(i, ""))})
        assert_extends(new, old, command)
