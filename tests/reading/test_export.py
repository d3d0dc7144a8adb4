import csv
import io
from datetime import datetime, timedelta

import openpyxl
import polars as pl
import pytest

from clusterlab.dashboard.columns.interpret import read_table
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.export import append_csv, to_csv, with_results
from clusterlab.dashboard.reading.table import ReadOptions, Table
from clusterlab.dashboard.xlsx import to_xlsx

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


def exported(text):
    table = read_table(text.encode(), "file")
    return to_xlsx([(table, table.cells())])


def of_results(frame):
    """A workbook in which every column is one that Clusterlab added."""
    return to_xlsx([(Table("", frame.height, {}, pl.DataFrame, ReadOptions()), frame)])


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


@pytest.mark.parametrize("as_sheet", [False, True])
def test_an_export_with_decimal_commas_reads_back_the_same(as_sheet):
    table = read_table("shop;visits;sales\nKöln;1.644;12.300,50\nB;980;-0,125\n".encode(), "file")
    frame = with_results(table, pl.DataFrame({"cluster": [1, 2], "share": [0.125, 1.375]}))
    again = read_table(to_xlsx([(table, frame)]) if as_sheet else to_csv(frame, table.options), "file")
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


def test_xlsx_has_literal_text():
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
    frame = pl.DataFrame({"=name": [*text, "412", None]})
    cells = [cell for (cell,) in sheet_of(of_results(frame)).iter_rows()]
    assert [cell.value for cell in cells][: len(text) + 2] == ["=name", *text, "412"]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


def test_xlsx_takes_any_column():
    frame = pl.DataFrame(
        {"row": [1.5, float("nan")], "^a$": [2**40, 3], "ok": [True, None], "t": ["\x01", "_x0041_"]}
    )
    assert list(sheet_of(of_results(frame.drop("t"))).values) == [
        ("row", "^a$", "ok"),
        (1.5, 2**40, "true"),
        ("NaN", 3, None),
    ]
    assert read_table(of_results(frame), "file").cells()["t"].to_list() == ["\x01", "_x0041_"]


@pytest.mark.parametrize("cells", [pl.int_range(1_048_576, eager=True), ["x" * 40_000]], ids=["rows", "text"])
def test_what_a_sheet_cannot_hold_is_refused(cells):
    with pytest.raises(UserError, match="as CSV"):
        of_results(pl.DataFrame({"a": cells}))


@pytest.mark.parametrize(
    ("cells", "values", "style"),
    [
        (["308", "1.620", "12.004"], [308, 1620, 12004], "General"),
        (["12,5 %", "7 %", "100 %"], [0.125, 0.07, 1], "0.0##%"),
        (["1.010,- €", "15,50 €", "3 €"], [1010, 15.5, 3], 'General\\ "€"'),
        (["1,5K", "2M", "300"], [1500, 2_000_000, 300], "General"),
        (
            ["31.12.2024", "01.02.2024", "01.02.1850"],
            [datetime(2024, 12, 31), datetime(2024, 2, 1), "01.02.1850"],
            "yyyy-mm-dd",
        ),
        (["33:20:50", "0:00:07", "1:00:00"], [timedelta(seconds=s) for s in (120_050, 7, 3600)], "[h]:mm:ss"),
        (["0412", "1200", "0007"], ["0412", "1200", "0007"], "General"),
        (["1,2 ± 0,1", "3,5 ± 0,2", "4"], ["1,2 ± 0,1", "3,5 ± 0,2", 4], "General"),
        (["Agree", "Disagree", "Strongly agree"], ["Agree", "Disagree", "Strongly agree"], "General"),
    ],
)
def test_a_sheet_holds_each_column_as_what_it_was_read_as(cells, values, style):
    text = "value;other\n" + "".join(f"{cell};{row},5\n" for row, cell in enumerate(cells))
    column = sheet_of(exported(text))["A"][1:]
    assert [cell.value for cell in column] == values
    assert column[0].number_format == style


def test_what_was_hidden_stays_hidden():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [("a", "b", "c"), *((n, 2 * n + 0.5, n * n) for n in range(6))]:
        book.active.append(row)
    book.active.row_dimensions[3].hidden = book.active.column_dimensions["B"].hidden = True
    book.save(file)
    table = read_table(file.getvalue(), "file")
    sheet = sheet_of(to_xlsx([(table, table.cells())]))
    assert [row for row in range(1, 8) if sheet.row_dimensions[row].hidden] == [3]
    assert [name for name in "ABC" if sheet.column_dimensions[name].hidden] == ["B"]
    assert list(sheet.values) == list(book.active.values)
