"""Keeps the memory of one batch for the next.

glibc gives large blocks back to the kernel at once, and each batch must then fault its pages in again. That
can double what a text of several megabytes costs.
"""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From <malloc.h>
_KEPT_BYTES = 256 << 20  # With more than this free, the heap shrinks.
_LARGEST_BYTES = 32 << 20  # A larger block is always given back. Older releases of glibc allow no more.


def keep_freed_memory() -> None:
    """For this process and those that it forks. Other C libraries are left as they are."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_BYTES)
        libc.mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
