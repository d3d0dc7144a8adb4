import csv
import io

import openpyxl
import polars as pl
import pytest

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.export import append_csv, to_csv, to_xlsx, with_results
from clusterlab.dashboard.reading.read import read_table

FORMULAS = [
    "=1+1",
    "+SUM(A1)",
    "-2+3",
    "@now",
    " =1",
    "\t=1",
    "-1+cmd|' /C calc'!A0",
    '=HYPERLINK("x")',
    '="0412"',
]
HARMLESS = ["-1.5", "-4%", "+3", "-1,200.50", "-$300", "-1e-5", "-1.2 ± 0.1", "-", "0412", "a=b", "Köln"]


def csv_rows(data, separator=","):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=separator))


def sheet_of(data):
    return openpyxl.load_workbook(io.BytesIO(data)).active


def test_cells_stay_as_typed_and_our_names_give_way():
    table = read_table(b"Cluster,cluster_2,^a$\n0412,$1.50,NA\n7,$2,3\n", "file")
    frame = with_results(table, pl.DataFrame({"cluster": [1, None], "note": [None, "left out"]}))
    assert csv_rows(to_csv(frame)) == [
        ["Cluster", "cluster_2", "^a$", "cluster_3", "note"],
        ["0412", "$1.50", "NA", "1", ""],
        ["7", "$2", "3", "", "left out"],
    ]


def test_csv_runs_no_formula():
    frame = pl.DataFrame({"=name": FORMULAS + HARMLESS})
    data = to_csv(frame)
    assert data.startswith(b"\xef\xbb\xbf")
    assert [cell for (cell,) in csv_rows(data)] == ["'=name", *(f"'{cell}" for cell in FORMULAS), *HARMLESS]
    assert frame["=name"][0] == "=1+1"


@pytest.mark.parametrize("write", [to_csv, to_xlsx])
def test_an_export_with_decimal_commas_reads_back_the_same(write):
    table = read_table("shop;visits;sales\nKöln;1.644;12.300,50\nB;980;-0,125\n".encode(), "file")
    frame = with_results(table, pl.DataFrame({"cluster": [1, 2], "share": [0.125, 1.375]}))
    again = read_table(write(frame, table.options), "file")
    assert [column.values.to_list() for column in again.columns.values()] == [
        ["Köln", "B"],
        [1644, 980],
        [12300.5, -0.125],
        [1, 2],
        [0.125, 1.375],
    ]


def test_parts_make_the_same_file():
    frame, file = pl.DataFrame({"a": ["x", "=y", "z"], "b": [1.5, None, -3]}), io.BytesIO()
    for number, part in enumerate(frame.iter_slices(2)):
        append_csv(part, file, first=number == 0)
    assert file.getvalue() == to_csv(frame)


def test_xlsx_has_numbers_and_literal_text():
    text = [
        *FORMULAS,
        "0412",
        "12345678901234567",
        "2310009E13",
        "https://example.org",
        "<b>&",
        "12%",
        "a\nb",
    ]
    frame = pl.DataFrame({"=name": [*text, "-1.5", "412", "1e-05", None]})
    cells = [cell for (cell,) in sheet_of(to_xlsx(frame)).iter_rows()]
    assert [cell.value for cell in cells][: len(text) + 4] == ["=name", *text, -1.5, 412, 1e-5]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


def test_xlsx_takes_any_column():
    frame = pl.DataFrame(
        {"row": [1.5, float("nan")], "^a$": [2**60, 3], "ok": [True, None], "t": ["\x01", "_x0041_"]}
    )
    assert list(sheet_of(to_xlsx(frame.drop("t"))).values) == [
        ("row", "^a$", "ok"),
        (1.5, str(2**60), "true"),
        ("NaN", 3, None),
    ]
    assert read_table(to_xlsx(frame), "file").cells()["t"].to_list() == ["\x01", "_x0041_"]


@pytest.mark.parametrize("cells", [pl.int_range(1_048_576, eager=True), ["x" * 40_000]], ids=["rows", "text"])
def test_what_a_sheet_cannot_hold_is_refused(cells):
    with pytest.raises(UserError, match="as CSV"):
        to_xlsx(pl.DataFrame({"a": cells}))
