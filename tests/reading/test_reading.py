"""Small files as people and programs write them, each with the values it must give."""

import io
from datetime import datetime

import polars as pl
import pytest

from clusterlab.dashboard.columns.interpret import read_table
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.reading.table import Form, NeedsChoice, ReadOptions


def read(text, **options):
    return read_table(text if isinstance(text, bytes) else text.encode(), "table", ReadOptions(**options))


def values(table):
    return {name: column.values.to_list() for name, column in table.columns.items()}


def column_of(cells, separator="\t", **options):
    lines = [f"r{index}{separator}{cell}\n" for index, cell in enumerate(cells)]
    return read(f"id{separator}v\n" + "".join(lines), **options).columns["v"]


PLOTS = {"plot": ["A", "B", "C"], "height": [1.5, 2.5, 4], "girth": [30, 21, 26]}
HEADER, ROWS = "plot,height,girth\n", "A,1.5,30\nB,2.5,21\nC,4,26\n"
SAME_PLOTS = {
    "title": "Survey of plots\n\n" + HEADER + ROWS,
    "padded title": "Survey,,\nSource,the wood,\n,,\n" + HEADER + ROWS,
    "title with commas": "Survey, spring, north\n" + HEADER + ROWS,
    "settings above": "Operator,Bo\nRuns,3\nGain,1.5\n" + HEADER + ROWS,
    "padded settings above": "Runs,3,\nDate,2024-01-05,\n" + HEADER + ROWS,
    "comments": "# made by, say, R\n# 2024\n" + HEADER + "A,1.5,30\n# checked\nB,2.5,21\nC,4,26\n# end\n",
    "long preamble": "# a, b\n" * 3000 + HEADER + ROWS,
    "header in a comment": "# plot height girth\nA 1.5 30\nB 2.5 21\nC 4 26\n",
    "declared separator": "sep=;\nplot;height;girth\nA;1,5;30\nB;2,5;21\nC;4;26\n",
    "carriage returns": (HEADER + ROWS).replace("\n", "\r"),
    "doubled line ends": (HEADER + ROWS).replace("\n", "\r\r\n"),
    "UTF-16 tabs": (HEADER + ROWS).replace(",", "\t").encode("utf-16"),
    "UTF-16 without a mark": (HEADER + ROWS).encode("utf-16-le"),
    "units": HEADER + ",m,cm\n" + ROWS,
    "units in brackets": HEADER + "(name),[m],[cm]\n" + ROWS,
    "units after a blank": HEADER + "\n-,m,cm\n" + ROWS,
    "types under the names": HEADER + "string,continuous,continuous\n" + ROWS,
    "groups over the names": ",Size,\n" + HEADER + ROWS,
    "header again": HEADER + "A,1.5,30\n\n" + HEADER + "B,2.5,21\nC,4,26\n",
    "trailing separators": HEADER + ROWS.replace("\n", ",\n"),
    "trailing separators in the header": "plot,height,girth,,\n" + ROWS,
    "one trailing separator": HEADER + "A,1.5,30,\nB,2.5,21\nC,4,26\n",
    "indented": ",,,\n" + "".join(f",{line}\n" for line in (HEADER + ROWS).split()),
    "aligned": "plot height girth\n---- ------ -----\nA      1.5  30\nB      2.5  21\nC        4  26\n",
    "markdown": "| plot | height | girth |\n|---|---:|---|\n| A | 1.5 | 30 |\n|B|2.5|21|\n|C|4|26|\n",
    "spaces before quotes": '"plot", "height", "girth"\n"A", "1.5", 30\n"B", 2.5, 21\n"C", 4, 26\n',
    "total": HEADER + ROWS + "Total,8,77\n",
    "total of rounded terms": HEADER + ROWS + "TOTAL:,8.1,78\n",
    "total first": HEADER + "Total,8,77\n" + ROWS,
    "total in any language": HEADER + ROWS + "Yhteensä,8,77\n",
    "total with no label": HEADER + ROWS + ",8,77\n",
    "sub-totals": HEADER + "A,1.5,30\nB,2.5,21\nSubtotal,4,51\nC,4,26\nSubtotal,4,26\nGrand Total,8,77\n",
    "statistics": HEADER + ROWS + "\nMean,2.67,25.7\nSD,1.26,4.5\n",
    "footnotes": HEADER + ROWS + "Total,8,77\n\nSource: forest office, 2023\n* estimated\n",
    "padded footnotes": HEADER + ROWS + ",,\nAll plots were measured twice,,\n",
    "dated footer": HEADER + ROWS + "_____\nStand: 01.02.2023 10:00\n",
    "long title": "These are the plots that we measured in the wood last spring, each twice\n"
    + HEADER
    + ROWS,
    "row count": HEADER + ROWS + "(3 rows)\n",
    "heading among the rows": HEADER + "North side\nA,1.5,30\nB,2.5,21\nSouth side\nC,4,26\n",
    "second table": HEADER + ROWS + "\nsite,rain\nX,700\n",
    "end-of-file mark": HEADER + ROWS + "\x1a",
}


@pytest.mark.parametrize("text", SAME_PLOTS.values(), ids=SAME_PLOTS)
def test_the_table_is_found(text):
    table = read(text)
    assert values(table) == PLOTS
    assert table.cells().shape == (3, 3)
    assert values(read_table(text if isinstance(text, bytes) else text.encode(), "", table.options)) == PLOTS


LAYOUTS = {
    "no header": ("1.5,2\n3,4\n", {"Column 1": [1.5, 3], "Column 2": [2, 4]}),
    "no header, gap first": (
        "a,?,2\nb,3,4\n",
        {"Column 1": ["a", "b"], "Column 2": [None, 3], "Column 3": [2, 4]},
    ),
    "no header, words": ("p,x\ne,x\np,y\n", {"Column 1": ["p", "e", "p"], "Column 2": ["x", "x", "y"]}),
    "no header, a year first": (
        "a,1999,5\nb,2003,6\n",
        {"Column 1": ["a", "b"], "Column 2": [1999, 2003], "Column 3": [5, 6]},
    ),
    "no header, two years": ("1990,1995\n1985,2001\n", {"Column 1": [1990, 1985], "Column 2": [1995, 2001]}),
    "years": ("land,2019,2020\nA,5,6\nB,7,1\n", {"land": ["A", "B"], "2019": [5, 7], "2020": [6, 1]}),
    "years over thousands": (
        "land,2019,2020\nA,5100,6200\nB,1700,1100\n",
        {"land": ["A", "B"], "2019": [5100, 1700], "2020": [6200, 1100]},
    ),
    "years and a total": (
        "id,2019,2020,all\n1,5,6,11\n2,7,1,8\n",
        {"id": [1, 2], "2019": [5, 7], "2020": [6, 1], "all": [11, 8]},
    ),
    "one year": ("land,2020\nA,5\nB,7\n", {"land": ["A", "B"], "2020": [5, 7]}),
    "dates as names": (
        "land,1/22/20,1/23/20\nA,5,6\nB,7,1\n",
        {"land": ["A", "B"], "1/22/20": [5, 7], "1/23/20": [6, 1]},
    ),
    "doses as names": (
        "id,0,5,10\nA,.5,.6,.1\nB,.7,.1,.3\n",
        {"id": ["A", "B"], "0": [0.5, 0.7], "5": [0.6, 0.1], "10": [0.1, 0.3]},
    ),
    "uneven doses as names": (
        "id,1,10,100\nA,.5,.6,.1\nB,.7,.1,.3\nC,.2,.4,.3\n",
        {"id": ["A", "B", "C"], "1": [0.5, 0.7, 0.2], "10": [0.6, 0.1, 0.4], "100": [0.1, 0.3, 0.3]},
    ),
    "pandas": (",0,1\n0,.5,.2\n1,.1,.7\n", {"Column 1": [0, 1], "0": [0.5, 0.1], "1": [0.2, 0.7]}),
    "pandas, no index": ("0,1\n.5,.2\n.1,.7\n", {"0": [0.5, 0.1], "1": [0.2, 0.7]}),
    "R": (
        '"a" "b"\n"New York" 1 2\n"Ohio" 3 4\n',
        {"Column 1": ["New York", "Ohio"], "a": [1, 3], "b": [2, 4]},
    ),
    "R, only categories": (
        '"","a","b"\n"1","p","x"\n"2","q","x"\n',
        {"Column 1": [1, 2], "a": ["p", "q"], "b": ["x", "x"]},
    ),
    "R, only text": ('"","a"\n"V1","p"\n"V2","q"\n', {"Column 1": ["V1", "V2"], "a": ["p", "q"]}),
    "R, a cross table": (
        ",1.5,2,4\np,3,0,1\nq,1,5,2\n",
        {"Column 1": ["p", "q"], "1.5": [3, 1], "2": [0, 5], "4": [1, 2]},
    ),
    "last name missing": (
        "id;a\np;1,5;2\nq;2,5;3\n",
        {"id": ["p", "q"], "a": [1.5, 2.5], "Column 3": [2, 3]},
    ),
    "words after commas and spaces": (
        "a, b, c, d, e\n" + "p, q, r, s, t\n" * 2,
        dict(zip("abcde", [[cell] * 2 for cell in "pqrst"], strict=True)),
    ),
    "a plate": (
        "Plate 1,1,2\nA,.5,.25\nB,.7,.1\n",
        {"Plate 1": ["A", "B"], "1": [0.5, 0.7], "2": [0.25, 0.1]},
    ),
    "questions as names": ("name,3,1\nA,4,5\nB,3,1\n", {"name": ["A", "B"], "3": [4, 3], "1": [5, 1]}),
    "ages as names": ("town,<18,18+\nA,4,5\nB,3,1\n", {"town": ["A", "B"], "<18": [4, 3], "18+": [5, 1]}),
    "pandas, two levels": (
        ",p,p\n,a,b\nyear,,\n1990,1,2\n1991,5,3\n",
        {"Column 1": [1990, 1991], "a": [1, 5], "b": [2, 3]},
    ),
    "unquoted comma first": (
        "a,n,m\nCongo, Rep.,2,1\nChad,1,5\nMali,3,2\n",
        {"a": ["Congo, Rep.", "Chad", "Mali"], "n": [2, 1, 3], "m": [1, 5, 2]},
    ),
    "R, one column": ('"a"\n"p" 1\n"q" 3\n', {"Column 1": ["p", "q"], "a": [1, 3]}),
    "two lines of names": (
        "id,Men,,Women,\n,n,age,n,age\nA,1,2,3,4\n",
        {"id": ["A"], "Men n": [1], "Men age": [2], "Women n": [3], "Women age": [4]},
    ),
    "years over names": (
        "id,2019,,2020,\n,n,age,n,age\nA,1,2,3,4\nB,4,1,7,2\n",
        {"id": ["A", "B"], "2019 n": [1, 4], "2019 age": [2, 1], "2020 n": [3, 7], "2020 age": [4, 2]},
    ),
    "odd names": (
        'a,a,,"b\nc",a (2),*,^a$\n1,2,3,4,5,6,7\n',
        {"a": [1], "a (3)": [2], "Column 3": [3], "b c": [4], "a (2)": [5], "*": [6], "^a$": [7]},
    ),
    "names like gaps": ("x,Na\n1,2\n3,4\n", {"x": [1, 3], "Na": [2, 4]}),
    "name like a comment": ("#,hp\n1,45\n2,60\n", {"#": [1, 2], "hp": [45, 60]}),
    "name with a percent sign": ("% fat,hp\n1,45\n2,60\n", {"% fat": [1, 2], "hp": [45, 60]}),
    "cells like comments": (
        "colour,n\n#ff0000,1\n#00ff00,2\n",
        {"colour": ["#ff0000", "#00ff00"], "n": [1, 2]},
    ),
    "one column": ("x\n1.5\n2\n", {"x": [1.5, 2]}),
    "one column of commas": ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
    "one column, a name of two words": ("body mass\n15\n20\n", {"body mass": [15, 20]}),
    "one column of words": ("city\nNew York\nRome\nSan Jose\n", {"city": ["New York", "Rome", "San Jose"]}),
    "one row": ("a,b\n1,2", {"a": [1], "b": [2]}),
    "aligned words": (
        "home town  body mass\nNew York   12\nRome       9\n",
        {"home town": ["New York", "Rome"], "body mass": [12, 9]},
    ),
    "stray quotes": (
        'item,n\n"Big,1\nmid,2\nTV 24",3\n',
        {"item": ['"Big', "mid", 'TV 24"'], "n": [1, 2, 3]},
    ),
    "line break in a cell": (
        'a,n\n"one\n\ntwo, three",1\nb,2\n',
        {"a": ["one\n\ntwo, three", "b"], "n": [1, 2]},
    ),
    "bad first cell": ("a,n\np,oops\nq,2\nr,3\n", {"a": ["p", "q", "r"], "n": [None, 2, 3]}),
    "bad first row": (
        "a,n,m\np,lost,lost\nq,2,1\nr,3,5\n",
        {"a": ["p", "q", "r"], "n": [None, 2, 3], "m": [None, 1, 5]},
    ),
    "rows of gaps at the ends": (
        "a,n,m\np,,\nq,2,1\nr,3,5\nNew Zealand,,\n",
        {"a": ["p", "q", "r", "New Zealand"], "n": [None, 2, 3, None], "m": [None, 1, 5, None]},
    ),
    "a firm called Total": (
        "firm,n\nBP,30\nShell,45\nTotal,28\n",
        {"firm": ["BP", "Shell", "Total"], "n": [30, 45, 28]},
    ),
    "a sum by chance": ("a,b\n1,1\n1,2\n1,1\n3,4\n", {"a": [1, 1, 1, 3], "b": [1, 2, 1, 4]}),
    "a grade called Average": (
        "grade,n\nGood,30\nPoor,45\nAverage,12\n",
        {"grade": [3, 1, 2], "n": [30, 45, 12]},
    ),
    "unquoted comma": (
        "a,n\nChad,1\nCongo, Rep.,2\nMali,3\n",
        {"a": ["Chad", "Congo, Rep.", "Mali"], "n": [1, 2, 3]},
    ),
    "unquoted comma, last cell blank": (
        "a,n,m\nChad,1,1\nCongo, Rep.,2,\nMali,3,5\n",
        {"a": ["Chad", "Congo, Rep.", "Mali"], "n": [1, 2, 3], "m": [1, None, 5]},
    ),
    "remark left off": ("n,why\n1,wet\n2\n3,dry\n", {"n": [1, 2, 3], "why": ["wet", None, "dry"]}),
    "mostly left off": (
        "n,m,why\n1,5\n2,6\n4,4,wet\n3,7\n",
        {"n": [1, 2, 4, 3], "m": [5, 6, 4, 7], "why": [None, None, "wet", None]},
    ),
    "NA as a region": ("r,n\nNA,1\nEU,NA\nNA,3\n", {"r": ["NA", "EU", "NA"], "n": [1, None, 3]}),
    "NA as a gap": ("r,n\nmale,1\nNA,2\nNone,3\n", {"r": ["male", None, "None"], "n": [1, 2, 3]}),
    "accents in two forms": ("é,n\nKöln,1\nKo\u0308ln,2\n", {"é": ["Köln", "Köln"], "n": [1, 2]}),
    "Eurostat": (
        "unit,geo\\time\t2020 \t2019 \nPC,AT\t1.5 p\t: \nPC,BE\t2.5 \t3 e\nPC,CZ\t: c\t4 \n",
        {"unit,geo\\time": ["PC,AT", "PC,BE", "PC,CZ"], "2020": [1.5, 2.5, None], "2019": [None, 3, 4]},
    ),
}


@pytest.mark.parametrize(("text", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(text, expected):
    assert values(read(text)) == expected


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        (["0,512", "1,275", "2"], [0.512, 1.275, 2], None),
        (["1.644", "12.300,50"], [1644, 12300.5], None),
        (["1,644", "1,200,300"], [1644, 1200300], None),
        (["12,34,567.5", "1,00,000"], [1234567.5, 100000], None),
        (["1'234.5", "2’000"], [1234.5, 2000], None),
        (["1 234,5", "2\u202f000"], [1234.5, 2000], None),
        (["−1.5", "–2", "+3", "4.5-", "(6)"], [-1.5, -2, 3, -4.5, -6], None),
        (["1e3", "1.5E-2", "2.0D+01", ".5", "5."], [1000, 0.015, 20, 0.5, 5], None),
        (["$1,200", "($300)", "-$5", "$-6", "$ -"], [1200, -300, -5, -6, None], "$"),
        (["1.200,50 €", "-3,00 €"], [1200.5, -3], "€"),
        (["12%", "-4 %", "(3.5%)"], [12, -4, -3.5], "%"),
        (["12 kg", "7.5kg"], [12, 7.5], "kg"),
        (["<0.01", "0.5", "12*", "3[1]"], [0.01, 0.5, 12, 3], None),
        (["１２．５", "3"], [12.5, 3], None),
        (["1", "NA", "n/a", "?", "..", "-", "#DIV/0!", "NULL", "nan", "."], [1] + [None] * 9, None),
    ],
)
def test_numbers(cells, expected, unit):
    column = column_of(cells)
    assert (column.kind, column.values.to_list(), column.unit) == ("number", expected, unit)
    assert column.n_not_understood == 0


def test_cells_not_understood_are_listed():
    column = column_of(["1.5", "inf", "oops", "2,5", "3 kg", "1e999", "", *["2.5"] * 20])
    assert column.values.to_list()[:8] == [1.5, None, None, None, None, None, None, 2.5]
    assert column.not_understood == ((1, "inf"), (2, "oops"), (3, "2,5"), (4, "3 kg"), (5, "1e999"))
    assert column.n_not_understood == 5


@pytest.mark.parametrize(
    "cells",
    [
        ["5 kg", "300 g", "2 kg", "40 g"],
        ["$5", "€6", "$7", "€8"],
        ["<=50K", ">50K", "<=50K"],
        ["1.2.3", "1.2.10", "2.0.1"],
        ["10-20", "20-30"],
        ["true", "false"],
    ],
)
def test_what_is_no_number_stays_as_words(cells):
    assert column_of(cells).values.to_list() == cells


def test_error_bars():
    column = column_of(["1.2 ± 0.1", "3.4 +/- 0.25", "5", "-20 ± 5%"])
    assert column.values.to_list() == [1.2, 3.4, 5, -20]
    assert column.errors.to_list() == [0.1, 0.25, None, 1]


def test_codes_are_marked():
    assert column_of(["0412", "412"]).code_like
    assert column_of(["9007199254740993", "1"]).code_like
    assert not column_of(["0", "0.5", "10"]).code_like


@pytest.mark.parametrize(
    ("separator", "cell", "expected"),
    [(",", "1.234", 1.234), (",", '"1,234"', 1234), (";", "1,234", 1.234), (" ", "1.234", 1.234)],
)
def test_the_separator_settles_doubtful_numbers(separator, cell, expected):
    assert column_of([cell, "5"], separator).values[0] == expected


@pytest.mark.parametrize(("separator", "cell"), [("\t", "1,234"), ("\t", "1.234"), (";", "1.234")])
def test_doubtful_numbers_are_asked_about(separator, cell):
    with pytest.raises(NeedsChoice, match=cell) as asked:
        column_of([cell, "5"], separator)
    readings = {
        column_of([cell, "5"], separator, **{asked.value.option: c}).values[0] for c in asked.value.choices
    }
    assert readings == {1.234, 1234}


def test_one_slip_does_not_turn_decimals_into_thousands():
    column = column_of(["1.234", "2.345", "3.456", "4.567", "5.678", '"1,5"'], ",")
    assert column.values[0] == 1.234
    assert column.not_understood == ((5, "1,5"),)


def test_columns_may_differ_in_style():
    table = read("a;b\n1.5;2,5\n3.25;4,75\n")
    assert values(table) == {"a": [1.5, 3.25], "b": [2.5, 4.75]}
    assert "mixes" in table.notes[0]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["2024-02-01", "2024-12-31"], datetime(2024, 2, 1)),
        (["01/02/2024", "13/02/2024"], datetime(2024, 2, 1)),
        (["2/1/24", "2/13/24"], datetime(2024, 2, 1)),
        (["01.02.2024", "03.04.2024"], datetime(2024, 2, 1)),
        (["1 Feb 2024", "Mar 3, 2024", "05-Apr-24"], datetime(2024, 2, 1)),
        (["1. August 2024", "3. März 2024"], datetime(2024, 8, 1)),
        (["2024-02", "2024-03"], datetime(2024, 2, 1)),
        (["2024-02-01 13:05:09", "2024-02-01T00:00:00"], datetime(2024, 2, 1, 13, 5, 9)),
        (["2024-02-01T13:05:09.5+01:30", "2024-02-01T00:00Z"], datetime(2024, 2, 1, 11, 35, 9, 500_000)),
        (["2/1/2024 12:05 AM", "2/13/2024 1:00 PM"], datetime(2024, 2, 1, 0, 5)),
    ],
)
def test_dates(cells, first):
    column = column_of(cells)
    assert (column.kind, column.values[0], column.values.null_count()) == ("date", first, 0)


def test_doubtful_dates_are_stated_and_can_be_turned():
    text = "d,n\n01/02/2024,1\n03/04/2024,2\n"
    assert "01/02 was read as 2 January" in read(text).notes[0]
    assert read(text, day_first=True).columns["d"].values[0] == datetime(2024, 2, 1)


def test_an_impossible_date_is_listed():
    assert column_of(["2024-02-01", "2024-02-30", "2024-03-01"]).not_understood == ((1, "2024-02-30"),)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Temperature (°C)", "cp1252"),
        ("Größe", "cp1252"),
        ("人均收入", "gb18030"),
        ("Größe", "utf-8-sig"),
    ],
)
def test_encodings(name, encoding):
    digits = "1,2\n" * 300
    assert list(read(f"{name},n\n{digits}".encode(encoding)).columns) == [name, "n"]


def test_the_only_accent_may_come_late():
    table = read(("a,n\n" + "plain,1\n" * 40_000 + "café,2\n").encode("cp1252"))
    assert table.columns["a"].values[-1] == "café"


def test_a_long_preamble_of_settings():
    table = read("".join(f"Setting {n},{n}\n" for n in range(400)) + HEADER + ROWS * 200)
    assert (list(table.columns), table.n_rows) == (list(PLOTS), 600)


def test_overrides():
    assert values(read("a:b\n1:2\n", separator=":")) == {"a": [1], "b": [2]}
    assert values(read("a,b\nc,d\n1,2\n", header_row=2)) == {"c": [1], "d": [2]}
    assert values(read("7,3\n1,2\n", header_row=1)) == {"7": [1], "3": [2]}
    assert read(HEADER + ROWS, header_row=0).n_rows == 4
    assert list(read("вес,n\n1,2\n".encode("cp1251"), encoding="cp1251").columns) == ["вес", "n"]


def test_the_receipt_names_every_line_set_aside():
    table = read("Title\n\n" + HEADER + ",m,cm\n" + ROWS + "Total,8,77\nSource: us\n")
    assert [(run.first_line, run.reason) for run in table.set_aside] == [
        (1, "above the table"),
        (2, "blank"),
        (4, "units"),
        (8, "total or average"),
        (9, "note under the table"),
    ]
    assert table.columns["height"].unit == "m"
    assert table.options == ReadOptions("utf-8", ",", ".", 3, forms={"plot": Form("text")})


REFUSALS = {
    "empty": ("", "empty"),
    "blank": (" \n,,\n", "empty"),
    "header only": (HEADER, "no rows"),
    "short row": (HEADER + "A,1.5,30\nB,21\nC,4,26\n", "line 3"),
    "short first row": (HEADER + "B,21\n" + ROWS, "line 2"),
    "short last row": (HEADER + ROWS + "D,2", "line 5"),
    "long row": (HEADER + "A,1.5,30\nB,2,5,21\nC,4,26\n", "line 3"),
    "long first row, no header": ("A,1,5,30\n" + ROWS, "line 1"),
    "either cell may hold the comma": ("a,b,n\np,q,1\np,q,r,2\nr,s,3\n", "line 3"),
    "row with another separator": (HEADER + "A,1.5,30\nB;2.5;21\nC,4,26\n", "line 3"),
    "last row with another separator": (HEADER + ROWS + "D;2.5;21\n", "line 5"),
    "after a line break in a cell": ('a,n,m\n"p\nq",1,2\nr,2\ns,3,4\n', "line 4"),
    "commas within numbers": ("a,b\n1,5,2,25\n3,5,4,75\n", "semicolons"),
    "commas within thousands": ("a,b\np,1,200.50\nq,2,300.25\n", "semicolons"),
    "whole lines in quotes": ('"a,b,c"\n"1,2,3"\n"4,5,6"\n', "single cell"),
    "letter": ("Dear Bo,\n\nThank you for the data.\nI will look at it soon.\n\nBest,\nAl\n", "running text"),
    "prose": (
        "It was late, and the rain had not stopped.\nWe went home, as we had to.\nThe end.\n",
        "running text",
    ),
    "JSON": ('[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]', "JSON"),
    "HTML": ("<!DOCTYPE html>\n<table><tr><td>1</td></tr></table>", "HTML"),
    "PDF": (b"%PDF-1.7\n1 0 obj\n", "PDF"),
    "image": (b"\x89PNG\r\n\x1a\n", "image"),
    "gzip": (b"\x1f\x8b\x08\x00", "cut short"),
    "binary": (bytes(range(256)) * 9, "not text"),
    "cut workbook": (b"PK\x03\x04 and no more", "damaged"),
    "cut old workbook": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1 and no more", "damaged"),
    "cut Parquet": (b"PAR1\x15\x04 and no more", "damaged"),
}


@pytest.mark.parametrize(("text", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "klingon"},
        {"encoding": "utf-32"},
        {"separator": ";;"},
        {"header_row": 99},
        {"header_row": -1},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(UserError):
        read(HEADER + ROWS, **options)


@pytest.mark.parametrize("form", ["write_csv", "write_parquet", "write_excel"])
@pytest.mark.parametrize(("limit", "most"), [("ROWS", 100), ("COLUMNS", 2), ("CELLS", 500), ("MEGABYTES", 0)])
def test_limits_name_their_variable(monkeypatch, form, limit, most):
    file = io.BytesIO()
    getattr(pl.DataFrame({name: range(400) for name in "abc"}), form)(file)
    monkeypatch.setenv(f"CLUSTERLAB_MAX_{limit}", str(most))
    with pytest.raises(UserError, match=f"CLUSTERLAB_MAX_{limit}"):
        read(file.getvalue())
