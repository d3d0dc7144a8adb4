"""One table written in many forms gives the same values, whether read whole or in parts."""

import csv
import io
import random
import zipfile
from datetime import datetime, timedelta
from decimal import Decimal

import openpyxl
import polars as pl
import pytest

from clusterlab.dashboard.columns.interpret import read_in_parts, read_table
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.reading import body, parquet, read
from clusterlab.dashboard.reading.table import ReadOptions

TOWNS = ["Köln", "New York", "Paris, FR", 'The "Hub"', "a;b", "two\nlines", "Besançon"]


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a file of a few kilobytes take every path that a large one does."""
    monkeypatch.setattr(body, "END_BYTES", 700)
    monkeypatch.setattr(body, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(body, "ODD_BYTES", 1500)
    monkeypatch.setattr(read, "WHOLE_CELLS", 300)
    monkeypatch.setattr(parquet, "BLOCK_CELLS", 300)


def make_table(rng, n_rows):
    def number(scale, digits, gaps):
        cells = [round(rng.gauss(0.3, 1) * scale, digits) for _ in range(n_rows)]
        return [None if row > 2 and rng.random() < gaps else cell + 0.0 for row, cell in enumerate(cells)]

    towns = rng.sample(TOWNS, 3)
    columns = {
        "town": [rng.choice(towns) for _ in range(n_rows)],
        "day": [datetime(2023, 1, 25) + timedelta(days=3 * row) for row in range(n_rows)],
        "sales": number(1e5, 2, 0),
        "visits": number(3000, 0, rng.choice([0, 0.01, 0.1])),
        "ratio": number(5, 3, rng.choice([0, 0.01, 0.1])),
    }
    names = rng.sample(list(columns), len(columns))
    return {"id": [f"S{row}" for row in range(n_rows)]} | {name: columns[name] for name in names}


def write_text(rng, table):
    separator = rng.choice(",;\t|")
    decimal = rng.choice(".,")
    group = rng.choice(["", "", "", " ", "'", "," if decimal == "." else "."])
    gap, money = rng.choice(["", "NA", "n/a", "?", "-"]), rng.choice(["{}", "{}", "${}", "{} €"])
    negative = rng.choice(["-{}", "-{}", "({})"])
    day = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"])

    def cell(name, value):
        if not isinstance(value, float):
            return gap if value is None else value if isinstance(value, str) else value.strftime(day)
        digits = {"sales": 2, "visits": 0, "ratio": 3}[name]
        text = f"{abs(value):,.{digits}f}".translate({ord(","): group, ord("."): decimal})
        text = money.format(text) if name == "sales" else text
        return negative.format(text) if value < 0 else text

    typed = [
        [cell(name, value) for name, value in zip(table, row, strict=True)]
        for row in zip(*table.values(), strict=True)
    ]
    rows = [list(table), *typed]
    if rng.random() < 0.3:
        rows.insert(1, [{"sales": "EUR", "ratio": "kg/m"}.get(name, "") for name in table])
    if rng.random() < 0.3:
        rows.insert(
            rng.randrange(3, len(rows)), rng.choice([[], [""] * len(table), ["# checked"], list(table)])
        )
    if rng.random() < 0.3:
        rows.append(
            ["Total", *(cell(name, sum(table[name])) if name == "sales" else "" for name in list(table)[1:])]
        )
    rows = rng.choice([[], [["Shops, by town"], []], [["Year", "2023"]]]) + rows
    rows += rng.choice([[], [[], ["Source: tills"]], [[], []]])
    ending = rng.choice([[], [], [""]])
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n").writerows(
        row and row + ending for row in rows
    )
    encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return text.getvalue().replace("\n", rng.choice(["\n", "\r\n", "\r"])).encode(encoding), typed


def write_workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def write_parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


def values(*tables):
    return {
        name: [value for table in tables for value in table.columns[name].values]
        for name in tables[0].columns
    }


def parts_of(data, folder):
    (folder / "file").write_bytes(data)
    return list(read_in_parts(folder / "file"))


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(30))
def test_any_text_form_gives_the_same_values(seed, tmp_path):
    rng = random.Random(seed)
    table = make_table(rng, rng.choice([5, 20, 150]))
    data, typed = write_text(rng, table)
    whole, parts = read_table(data, "file"), parts_of(data, tmp_path)
    assert values(whole) == values(*parts) == table
    assert [[cell or "" for cell in row] for row in whole.cells().rows()] == typed
    assert pl.concat(part.cells() for part in parts).equals(whole.cells())
    assert all((part.set_aside, part.notes) == (whole.set_aside, whole.notes) for part in parts)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(3))
def test_workbooks_and_parquet_give_the_same_values(seed, tmp_path):
    table = make_table(random.Random(seed), 120)
    rows = [["Shops"], [], list(table), *zip(*table.values(), strict=True), [], ["Source: tills"]]
    workbook = write_workbook(
        {"About": [["Made by us"]], "Data": [[None] * seed + list(row) for row in rows]}
    )
    for data in (workbook, write_parquet(pl.DataFrame(table))):
        assert values(read_table(data, "file")) == values(*parts_of(data, tmp_path)) == table


def long_file(odd_line, separator=",", decimal="."):
    """A file whose line 502 is odd, far from both ends."""
    lines = [f"r{n}{separator}{n}{decimal}5{separator}{n % 7}\n" for n in range(1000)]
    lines.insert(500, odd_line + "\n")
    return (separator.join("abc") + "\n" + "".join(lines)).encode()


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    ("data", "row", "n_bad"),
    [
        (long_file("x,n/a,2.5"), ["x", None, 2.5], 0),
        (long_file("x,inf,oops"), ["x", None, None], 2),
        (long_file("x,-inf,1"), ["x", None, 1], 1),
        (long_file("x,nan,"), ["x", None, None], 0),
        (long_file('x",1 ,2'), ['x"', 1, 2], 0),
        (long_file('"x,1,2'), ['"x', 1, 2], 0),
        (long_file("x, y,1,2"), ["x, y", 1, 2], 0),
        (long_file("x;1.234;1.000", ";", ","), ["x", 1234, 1000], 0),
        (long_file("x;1.234;1", ";", ","), ["x", 1234, 1], 0),
        (long_file('"x  y"   1.5\t2', " "), ["x  y", 1.5, 2], 0),
        (long_file("Total,3,2"), ["Total", 3, 2], 0),
    ],
    ids=range(11),
)
def test_an_odd_line_far_into_a_file(data, row, n_bad):
    table = read_table(data, "file")
    assert [column.values[500] for column in table.columns.values()] == row
    assert (table.n_rows, table.cells().height) == (1001, 1001)
    assert sum(column.n_not_understood for column in table.columns.values()) == n_bad


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("line", ["x,1", "x,1,2,3", '"x,y",1'])
def test_a_ragged_line_far_into_a_file_is_named_before_any_part(line, tmp_path):
    (tmp_path / "file").write_bytes(long_file(line).replace(b"r300,", b'"r\n300",'))
    with pytest.raises(UserError, match="line 503"):
        next(read_in_parts(tmp_path / "file"))


@pytest.mark.usefixtures("small_blocks")
def test_a_sub_total_far_into_a_file():
    total = f"Subtotal,{sum(n + 0.5 for n in range(500))},{sum(n % 7 for n in range(500))}"
    table = read_table(long_file(total), "file")
    assert (table.n_rows, table.set_aside[0].first_line) == (1000, 502)


@pytest.mark.usefixtures("small_blocks")
def test_late_rows_decide_for_every_part(tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERLAB_MAX_ROWS", "10")
    lines = ["a;b\n", *["1.200;7\n"] * 1000, *["1.200,5;word\n"] * 1000]
    parts = parts_of("".join(lines).encode(), tmp_path)
    assert len(parts) > 3
    assert values(*parts) == {"a": [1200] * 1000 + [1200.5] * 1000, "b": ["7"] * 1000 + ["word"] * 1000}


@pytest.mark.usefixtures("small_blocks")
def test_numbers_that_turn_out_to_be_words_keep_their_spelling():
    table = read_table(("a,b\n" + "1.50,1\n" * 1000 + "word,2\n" * 1000).encode(), "file")
    assert set(table.columns["a"].values) == {"1.50", "word"}


def test_a_workbook_keeps_numbers_exact_and_text_as_text():
    rows = [
        ["id", 2019, "text", "ok"],
        ["0412", 1e-12, "1.200", True],
        ["7", 1.234, "2.500,5", False],
        ["8", "n/a", "3", True],
    ]
    table = read_table(write_workbook({"Data": rows}), "file")
    assert values(table) == {
        "id": [412, 7, 8],
        "2019": [1e-12, 1.234, None],
        "text": [1200, 2500.5, 3],
        "ok": ["true", "false", "true"],
    }
    assert table.cells().row(0) == ("0412", "1e-12", "1.200", "true")
    assert table.cells()["2019"][1] == "1,234"  # so that an export in this style reads back the same


@pytest.mark.parametrize(
    ("cell", "shown"), [("word", "word"), ("0412", "0412"), (True, "true"), ("2024-05-01",) * 2]
)
def test_one_text_cell_beside_dates_and_numbers_stays_as_typed(cell, shown):
    rows = [["when", "size", "note"], [datetime(2024, 1, 2), 1.5, cell], [datetime(2024, 1, 3), 2.25, None]]
    table = read_table(write_workbook({"Data": rows}), "file")
    assert table.cells().rows() == [("2024-01-02", "1.5", shown), ("2024-01-03", "2.25", None)]


def test_sheets_can_be_chosen():
    data = write_workbook({"Small": [["a"], [1]], "Large": [["b"], [1], [2]], "Blank": []})
    table = read_table(data, "file")
    assert (table.options.sheet, table.sheets) == ("Large", ("Small", "Large", "Blank"))
    assert values(read_table(data, "file", ReadOptions(sheet="Small"))) == {"a": [1]}
    for sheet, cause in (("Blank", "empty"), ("Other", "Small, Large")):
        with pytest.raises(UserError, match=cause):
            read_table(data, "file", ReadOptions(sheet=sheet))


def test_formulas_without_results_are_reported():
    table = read_table(write_workbook({"Data": [["a", "b"], [1, "=A2*2"], [2, "=A3*2"]]}), "file")
    assert "2 formulas" in table.notes[0]


def test_a_far_away_cell_is_refused_before_loading():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["FA1000000"] = "a", 1
    file = io.BytesIO()
    book.save(file)
    with pytest.raises(UserError, match=r"row 1,000,000.*CLUSTERLAB_MAX_CELLS"):
        read_table(file.getvalue(), "file")


def test_unpacked_sizes_are_limited(monkeypatch):
    monkeypatch.setenv("CLUSTERLAB_MAX_UNPACKED_MEGABYTES", "1")
    workbook = io.BytesIO(write_workbook({"Data": [["a"], [1]]}))
    with zipfile.ZipFile(workbook, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2_000_000)
    repeats = [pl.DataFrame({"a": [0.0] * 200_000}), pl.DataFrame({"a": ["x" * 5000] * 1000})]
    for data in (workbook.getvalue(), *map(write_parquet, repeats)):
        with pytest.raises(UserError, match="CLUSTERLAB_MAX_UNPACKED_MEGABYTES"):
            read_table(data, "file")


def test_parquet_types():
    frame = pl.DataFrame(
        {
            "*": [1.5, float("inf"), float("nan")],
            "id": [2**60, 1, 2],
            "price": [Decimal("1.25"), None, Decimal("2.00")],
            "tags": [[1], [], None],
            "kind": pl.Series(["a", "b", "a"], dtype=pl.Categorical),
            "when": pl.Series([datetime(2024, 2, 1, 12)] * 3).dt.replace_time_zone("Europe/Oslo"),
        }
    )
    table = read_table(write_parquet(frame), "file")
    assert values(table) == {
        "*": [1.5, None, None],
        "id": [2**60, 1, 2],
        "price": [1.25, None, 2],
        "tags": ["[1]", "[]", None],
        "kind": ["a", "b", "a"],
        "when": [datetime(2024, 2, 1, 11)] * 3,
    }
    assert table.columns["*"].not_understood == ((1, "inf"),)
    assert table.columns["id"].code_like
    assert table.cells()["id"][0] == str(2**60)
