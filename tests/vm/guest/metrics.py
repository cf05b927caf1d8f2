# SPDX-License-Identifier: GPL-2.0
"""Reading the Prometheus text format."""

import re

from guest.tool import iolat

SAMPLE = re.compile(r'(\w+)(?:\{(.*)\})? (\S+)')
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


def unescape(value):
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], value)


class Metrics:
    def __init__(self, text):
        assert text.endswith("\n"), "the text is cut short"
        lines = (SAMPLE.fullmatch(line) for line in text[:-1].split("\n") if line[0] != "#")
        self.samples = [(line[1], {key: unescape(value) for key, value
                                   in LABEL.findall(line[2] or "")}, float(line[3]))
                        for line in lines]

    def find(self, metric=None, /, **wanted):
        return [sample for sample in self.samples
                if metric in (None, sample[0]) and wanted.items() <= sample[1].items()]

    def value(self, metric, /, **wanted):
        (_, _, value), = self.find(metric, **wanted)
        return value

    def info(self, disk):
        (_, labels, _), = self.find("iolat_device_info", device=disk.name)
        return labels

    def devices(self):
        return {labels["device"] for _, labels, _ in self.find("iolat_device_info")}


def export(*args, **options):
    return Metrics(iolat("export", "prometheus", *args, **options))
