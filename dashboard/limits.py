"""Limits on size and on work per click. Each is set by the environment variable CLUSTERLAB_<NAME>."""

import os
import re
import time
from contextvars import ContextVar
from dataclasses import dataclass, fields, replace
from pathlib import Path

from clusterlab.dashboard.errors import TooSlowError, UserError

MEGABYTE = 1_000_000
LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
click_started: ContextVar[float | None] = ContextVar("click_started", default=None)
LEAST_ROWS = 5  # behind any figure or category in a copy without data


@dataclass(frozen=True)
class Limits:
    max_megabytes: int = 1000  # a file as it is given
    max_unpacked_megabytes: int = 2000  # a workbook, Parquet file or saved analysis once unpacked
    max_rows: int = 10_000_000
    max_columns: int = 50_000
    max_cells: int = 200_000_000
    max_seconds: int = 3600  # work started by one click
    session_megabytes: int = 2000  # results that one visitor's session keeps for reuse
    keep_minutes: int = 720  # a visitor's work, once the browser has left
    keep_megabytes: int = 4000  # all such work together
    link_days: int = 30
    store_megabytes: int = 1000  # all links together


HOSTED = Limits(
    max_megabytes=50,
    max_unpacked_megabytes=200,
    max_rows=250_000,
    max_columns=1000,
    max_cells=5_000_000,
    max_seconds=120,
    session_megabytes=60,
    keep_minutes=30,
    keep_megabytes=300,
)


def is_hosted() -> bool:
    return _switch("CLUSTERLAB_HOSTED")


def disk_is_temporary() -> bool:
    return _switch("CLUSTERLAB_TEMPORARY_DISK")


def _switch(variable: str) -> bool:
    """Unset, it is on only on Streamlit Community Cloud, which is known by where it puts the checkout."""
    if text := os.environ.get(variable):
        return text.lower() not in ("0", "false", "no")
    return Path(__file__).is_relative_to("/mount/src")


def listen_on(address: str) -> None:
    """A server that other computers can reach is a hosted one, unless CLUSTERLAB_HOSTED says otherwise."""
    if not _is_loopback(address):
        os.environ.setdefault("CLUSTERLAB_HOSTED", "1")


def _is_loopback(address: str) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", address))


def is_personal(address: str) -> bool:
    """Such a server answers only to local names, or another site could reach it by DNS rebinding."""
    return address in LOCAL_HOSTS and not is_hosted() and "STREAMLIT_SERVER_ALLOWED_HOSTS" not in os.environ


def variable_for(limit: str) -> str:
    return f"CLUSTERLAB_{limit.upper()}"


def current_limits() -> Limits:
    limits = HOSTED if is_hosted() else Limits()
    for item in fields(Limits):
        if text := os.environ.get(variable_for(item.name)):
            if not text.isdecimal():
                raise UserError(f"{variable_for(item.name)} must be a whole number, not {text!r}.")
            limits = replace(limits, **{item.name: int(text)})
    return limits


def check_time() -> None:
    """Long loops call it. Only a click has a limit, and not a program or the command."""
    started, most = click_started.get(), current_limits().max_seconds
    if started is not None and time.monotonic() - started > most:
        raise TooSlowError(
            f"This took longer than the {most} seconds allowed for one click "
            f"({variable_for('max_seconds')}). Use fewer rows, columns or runs."
        )


def check_bytes(n_bytes: int) -> None:
    _check("max_megabytes", n_bytes / MEGABYTE, "The file is larger than {} MB")


def check_unpacked(n_bytes: int) -> None:
    _check("max_unpacked_megabytes", n_bytes / MEGABYTE, "Unpacked, the file is larger than {} MB")


def check_matrix_size(n_rows: int, n_columns: int) -> None:
    complaint = (
        f"With a column for each category, the features have {n_columns:,} columns and more than {{}} cells"
    )
    _check("max_cells", n_rows * n_columns, complaint)


def check_shape(n_rows: int, n_columns: int, subject: str = "The table") -> None:
    subject = subject.replace("{", "{{").replace("}", "}}")
    _check("max_columns", n_columns, f"{subject} has more than {{}} columns")
    _check("max_rows", n_rows, f"{subject} has more than {{}} rows")
    _check("max_cells", n_rows * n_columns, f"{subject} has more than {{}} cells")


def _check(limit: str, size: float, complaint: str) -> None:
    most = getattr(current_limits(), limit)
    if size > most:
        raise UserError(f"{complaint.format(f'{most:,}')}. Use a part of it, or raise {variable_for(limit)}.")
