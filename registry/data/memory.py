"""Keeps work that is done in pieces from paying for the same memory again with each piece."""

from functools import cache

import numpy as np


@cache
def reuse_freed_memory() -> None:
    """glibc hands freed memory back to the system, and must fault it in again for the next array.

    It keeps up to twice the largest block yet freed, counting blocks up to 32 MB (see M_MMAP_THRESHOLD in
    mallopt(3)). So one such block is freed here. It is never touched, and costs nothing on any system.
    """
    np.empty(31 << 20, np.uint8)
