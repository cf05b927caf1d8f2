# SPDX-License-Identifier: GPL-2.0
"""The compressed recordings that are kept in tests/recordings."""

import gzip
import lzma

from host.machine import TOP


def unpack(name, folder):
    """Write the recording NAME.db into a folder, and return the name of that file."""
    packed, = (TOP / "tests/recordings").glob(f"*/{name}.db.[gx]z")
    codec = lzma if packed.suffix == ".xz" else gzip
    (folder / packed.stem).write_bytes(codec.decompress(packed.read_bytes()))
    return packed.stem
