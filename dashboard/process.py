"""Setting up the process: its threads and, for the server, allocators that hand freed memory back."""

import ctypes
import os
import platform

IS_GLIBC = platform.libc_ver()[0] == "glibc"
M_ARENA_MAX = -8


def limit_threads() -> None:
    """Call it before NumPy is imported."""
    # The kernel's products gain little from threads, which then spin while other work needs the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def configure() -> None:
    """Call it before any thread starts, and before NumPy or polars is imported."""
    limit_threads()
    if IS_GLIBC:
        # Each click runs on a new thread, and a thread's own arena is never trimmed to the end.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
        # Otherwise polars' allocator tidies up only while it is in use.
        os.environ.setdefault("_RJEM_MALLOC_CONF", "background_thread:true")


def trim() -> None:
    if IS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
