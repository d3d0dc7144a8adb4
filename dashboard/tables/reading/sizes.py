"""Refusing a table that is past a limit."""

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import MEGABYTE, current_limits, variable_for


def check_bytes(n_bytes: int) -> None:
    _check("max_megabytes", n_bytes / MEGABYTE, "The file is larger than {} MB")


def check_unpacked(n_bytes: int) -> None:
    _check("max_unpacked_megabytes", n_bytes / MEGABYTE, "Unpacked, the file is larger than {} MB")


def check_shape(n_rows: int, n_columns: int) -> None:
    _check("max_columns", n_columns, "The table has more than {} columns")
    _check("max_rows", n_rows, "The table has more than {} rows")
    _check("max_cells", n_rows * n_columns, "The table has more than {} cells")


def _check(limit: str, size: float, complaint: str) -> None:
    most = getattr(current_limits(), limit)
    if size > most:
        raise UserError(f"{complaint.format(f'{most:,}')}. Use a part of it, or raise {variable_for(limit)}.")
