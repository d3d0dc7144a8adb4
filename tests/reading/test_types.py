"""What a column means, from cells as people write them."""

import gzip
import io
import zipfile
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from clusterlab.dashboard.columns.interpret import read_in_parts, read_table
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.pipeline import prepare
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.preprocessing.roles import assign_roles
from clusterlab.dashboard.reading.receipt import doubts
from clusterlab.dashboard.reading.table import Form, ReadOptions


def table_of(options=ReadOptions(), **columns):  # noqa: B008
    frame = pd.DataFrame(columns)
    frame["weight"] = np.arange(len(frame)) % 7 + 0.5
    return read_table(frame.to_csv(index=False).encode(), "file", options)


def workbook_of(rows, change=lambda sheet: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(file)
    return read_table(file.getvalue(), "file")


@pytest.mark.parametrize(
    ("name", "meanings"),
    [
        (
            "q",
            {
                "Strongly disagree": 1,
                "disagree": 2,
                "Neutral": 3,
                "Agree": 4,
                "Strongly Agree": 5,
                "Don't know": None,
            },
        ),
        (
            "q",
            {
                "Very dissatisfied": 1,
                "Somewhat dissatisfied": 2,
                "Somewhat satisfied": 3,
                "Very satisfied": 4,
            },
        ),
        ("q", {"Never": 1, "Rarely": 2, "Sometimes": 3, "Often": 4, "Always": 5, "Prefer not to say": None}),
        ("q", {"Very unlikely": 1, "Unlikely": 2, "Likely": 3, "Very likely": 4}),
        ("q", {"非常不同意": 1, "不同意": 2, "一般": 3, "同意": 4, "非常同意": 5, "不知道": None}),
        ("q", {"1 - Not at all": 1, "2": 2, "3": 3, "4": 4, "5 - Extremely": 5}),
        ("age", {"18-24": 21, "25–34": 29.5, "35 to 45": 40, "65+": 78}),
        ("income", {"Under $10,000": 8000, "$10,000 - $19,000": 14_500, "$20k-$30k": 25_000}),
        ("lap", {"33:20:50": 120_050, "0:59:01": 3541, "1:02:03.5": 3723.5}),
        ("lap", {"4:05": 245, "12:30": 750, "0:59": 59}),
        ("wait", {"1h 30m": 5400, "45 min": 2700, "2 days 3 hours": 183_600, "PT1M5S": 65}),
        ("wait", {"5 s": 5, "3 h": 10_800, "4 d": 345_600}),
        ("fans", {"1.2K": 1200, "3M": 3e6, "1.5B": 1.5e9, "870": 870}),
        ("收入", {"3.5万": 35_000, "1.2亿": 1.2e8, "8000": 8000}),
        ("price", {"1.010,- €": 1010, "12,50 €": 12.5, "-3 €": -3}),
        ("price", {"SEK 1 010,12": 1010.12, "SEK 7,5": 7.5, "SEK 12": 12}),
        ("price", {"R 1 010.50": 1010.5, "R 7.25": 7.25, "R 12": 12}),
        ("latitude", {"33.8 S": -33.8, "12.5 N": 12.5, "48°30'N": 48.5}),
        ("wind direction", {"N": 0, "NE": 45, "SSW": 202.5, "W": 270}),
    ],
)
def test_a_column_of_quantities_is_read_and_used(name, meanings):
    table = table_of(**{name: list(meanings) * 6})
    assert table.columns[name].values.to_list() == pytest.approx(list(meanings.values()) * 6)
    assert not table.columns[name].n_not_understood
    assert assign_roles(table)[name].role == "feature"


@pytest.mark.parametrize(
    "cells",
    [
        ["R001", "R002", "R003", "R004"],
        ["2019-2020", "2020-2021", "2021-2022"],
        ["North", "South", "East", "West"],
        ["1 - Male", "2 - Female", "3 - Other"],
        ["person-1", "person-2", "person-3"],
        ["Paris, France", "Lyon, France", "Bonn, Germany", "Kiel, Germany"],
    ],
)
def test_names_that_resemble_quantities_stay_names(cells):
    column = table_of(what=cells * 5).columns["what"]
    assert column.values.to_list() == cells * 5
    assert not column.form.separator


def test_quantities_that_were_not_read_are_named():
    table = table_of(height=[f"{feet}'{inches}\"" for feet in (5, 6) for inches in range(9)])
    assert any('"height" looks like quantities' in text for text in doubts(table))


def test_questions_share_a_scale_although_an_answer_was_never_given():
    full = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    table = table_of(a=full * 3, b=full[2:] * 5)
    assert table.columns["b"].values.to_list() == [3, 4, 5] * 5


def test_the_user_sets_an_order_a_type_and_a_decimal_mark():
    forms = {"size": Form(order=("S", "M", "L")), "CODE": Form("category"), "sales": Form(decimal=",")}
    table = table_of(
        ReadOptions(forms=forms), size=["M", "l", "S", "?!"], code=[1, 2, 2, 1], sales=["1.500", "2.250"] * 2
    )
    assert [own.values.to_list() for own in table.columns.values()][:3] == [
        [2, 3, 1, None],
        ["1", "2", "2", "1"],
        [1500, 2250] * 2,
    ]
    assert table.columns["size"].not_understood == ((3, "?!"),)
    with pytest.raises(UserError, match="cannot be read as 'colour'"):
        table_of(ReadOptions(forms={"a": Form("colour")}), a=[1, 2])


def test_a_blank_box_is_an_answer():
    table = table_of(a=["x", None, None, "x"] * 3, b=[None, "Bus", None, "Bus"] * 3)
    assert table.columns["b"].values.to_list() == ["not Bus", "Bus"] * 6
    assert not prepare(table, Preparation(roles={"a": "feature", "b": "feature"})).imputed.any()


def test_every_part_of_a_long_file_has_the_first_ones_scale(tmp_path):
    path = tmp_path / "long.csv"
    first = "Never,1.5\nRarely,2.5\nSometimes,1\nOften,2\n"
    path.write_text("q,x\n" + first * 100 + "Often,2.5\n" * 3_000_000)
    *earlier, last = read_in_parts(path)
    assert earlier
    assert last.columns["q"].values.unique().to_list() == [4]


@pytest.mark.parametrize(
    ("encoding", "names", "words"),
    [
        ("cp1251", ["Возраст", "Город"], ["Москва", "Новосибирск", "Екатеринбург"]),
        ("cp1250", ["Wysokość", "Miejscowość"], ["Łódź", "Świętochłowice", "Częstochowa"]),
        ("cp949", ["나이", "지역"], ["서울특별시", "부산광역시", "경기도"]),
        ("big5", ["年齡", "居住地區"], ["臺北市", "高雄市", "新竹縣"]),
        ("shift_jis", ["年齢", "お住まい"], ["東京都", "さいたま市", "北海道"]),
    ],
)
def test_a_local_code_page_is_read_and_shown_for_checking(encoding, names, words):
    text = ";".join(names) + "\n" + "".join(f"{20 + n};{words[n % 3]}\n" for n in range(30))
    table = read_table(text.encode(encoding), "file")
    assert list(table.columns) == names
    assert table.columns[names[1]].values[:3].to_list() == words
    assert any(names[0] in note and "--encoding" in note for note in table.notes)


def test_a_word_in_the_first_row_does_not_cost_the_header():
    rows = "".join(f"{n}.5,{n}.25\n" for n in range(20))
    table = read_table(f"length,width\nfive,3.5\n{rows}".encode(), "file")
    assert (list(table.columns), table.n_rows) == (["length", "width"], 21)


def test_a_sum_and_a_mean_at_the_foot_are_no_rows_in_any_language():
    values = np.random.default_rng(0).integers(10, 900, (20, 2))
    rows = [
        *((f"shop {n}", *row) for n, row in enumerate(values)),
        ("Yhteensä", *values.sum(0)),
        ("Keskiarvo", *values.mean(0)),
    ]
    assert (
        read_table(pd.DataFrame(rows, columns=["shop", "a", "b"]).to_csv(index=False).encode(), "f").n_rows
        == 20
    )


def test_thousands_in_one_column_and_decimals_in_another():
    text = "sales;rating\n" + "15.681 €;4.5\n987 €;3.25\n2.100 €;4.0\n" * 4
    sales, rating = read_table(text.encode(), "file").columns.values()
    assert (sales.values[:3].to_list(), rating.values[:3].to_list()) == ([15_681, 987, 2100], [4.5, 3.25, 4])


def test_a_second_header_line_names_the_items():
    head = "Respondent ID,Collector ID,Start Date,Rate us,,\n,,,Speed,Price,Staff\n"
    rows = "".join(
        f"{9000 + 7 * n},{n % 3 + 40},2026-01-{n + 1:02},{n % 5},{n % 4},{n % 3}\n" for n in range(20)
    )
    table = read_table((head + rows).encode(), "file")
    features = [name for name, own in assign_roles(table).items() if own.role == "feature"]
    assert table.n_rows == 20
    assert [name.split()[-1].strip("[]") for name in features] == ["Speed", "Price", "Staff"]


def test_what_a_survey_tool_adds_only_describes():
    numbers = np.random.default_rng(0).normal(50, 9, (3, 30)).round(2)
    columns = dict(zip(["Progress", "Duration (in seconds)", "LocationLatitude"], numbers, strict=True))
    assert prepare(table_of(**columns)).sources == ("weight",)
    projects = dict(zip(["Progress", "Status", "Start"], numbers, strict=True))
    assert len(prepare(table_of(**projects)).sources) == 4


@pytest.mark.parametrize("codes", [(97, 98, 99), (-77, -88, -99), (88, 99), (998, 999)])
def test_codes_among_ratings_are_missing(codes):
    features = prepare(table_of(q=[1, 2, 3, 4, 5] * 6 + [*codes] * 2))
    assert features.values["q"].max() == 5
    assert features.values["q"].null_count() == 2 * len(codes)


def test_a_common_price_of_99_is_a_price():
    prices = np.random.default_rng(0).normal(25, 3, 60).round(2).tolist() + [99] * 20
    assert not prepare(table_of(price=prices)).values["price"].has_nulls()


def test_a_partly_formatted_column_of_percentages_has_one_unit():
    def change(sheet):
        for row in range(2, 8):
            sheet.cell(row, 1).number_format = "0.0%"

    column = workbook_of([("share", "x"), *((0.25 + n / 100, n) for n in range(12))], change).columns["share"]
    assert column.values.to_list() == pytest.approx(range(25, 37))
    assert column.unit == "%"


def test_xls_and_xlsx_of_one_table_agree():
    rows = [(0.125 * n, timedelta(hours=9 * n, seconds=n)) for n in range(1, 7)]
    old, file = xlwt.Workbook(), io.BytesIO()
    sheet = old.add_sheet("a")
    sheet.write(0, 0, "share")
    sheet.write(0, 1, "elapsed")
    for row, (share, elapsed) in enumerate(rows, start=1):
        sheet.write(row, 0, share, xlwt.easyxf(num_format_str="0.0%"))
        sheet.write(row, 1, elapsed / timedelta(days=1), xlwt.easyxf(num_format_str="[h]:mm:ss"))
    old.save(file)

    def change(sheet):
        for cell in sheet["A"][1:]:
            cell.number_format = "0.0%"

    for table in (read_table(file.getvalue(), "file"), workbook_of([("share", "elapsed"), *rows], change)):
        assert table.columns["share"].values.to_list() == [100 * share for share, _ in rows]
        assert table.columns["elapsed"].values.to_list() == [own.total_seconds() for _, own in rows]


def test_a_merged_cell_holds_for_each_of_its_rows():
    rows = [("dose", "x"), (10, 1.5), (None, 2.5), (None, 3), (20, 4), (None, 5)]
    table = workbook_of(rows, lambda sheet: [sheet.merge_cells(span) for span in ("A2:A4", "A5:A6")])
    assert table.columns["dose"].values.to_list() == [10, 10, 10, 20, 20]


def test_hidden_rows_and_columns_are_left_out_until_that_is_undone():
    def change(sheet):
        sheet.row_dimensions[3].hidden = sheet.column_dimensions["B"].hidden = True

    table = workbook_of([("a", "b"), *((n + 0.5, n * n + 0.5) for n in range(8))], change)
    features = prepare(table)
    assert features.sources == ("a",)
    assert np.flatnonzero(features.object_of_row < 0).tolist() == [1]
    columns, rows = (prepare(table, step.undo) for step in features.steps if "hidden" in step.text)
    assert (columns.matrix.shape, rows.matrix.shape) == ((7, 2), (8, 1))


def test_the_index_that_pandas_stores_is_no_feature():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["a", "b"])
    assert prepare(read_table(frame[frame.a > 1].to_parquet(), "file")).sources == ("a", "b")


def test_a_compressed_table_opens_within_the_limit(monkeypatch):
    text, file = b"a,b\n" + b"1.5,2\n3,4\n" * 200_000, io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("folder/table.csv", text)
        archive.writestr("__MACOSX/._table.csv", "x")
    for data in (gzip.compress(text), file.getvalue()):
        assert read_table(data, "file").n_rows == 400_000
    monkeypatch.setenv("CLUSTERLAB_MAX_UNPACKED_MEGABYTES", "1")
    for data in (gzip.compress(text), file.getvalue()):
        with pytest.raises(UserError, match="CLUSTERLAB_MAX"):
            read_table(data, "file")


@pytest.mark.parametrize(
    ("cell", "unit", "word"),
    [("£{}.50", "£", word) for word in ("Ann", "José", "café", "Citroën", "Göteborg", "Don’t know")]
    + [("{}.50 ± 0.4", None, "Ann"), ("{}.50 µm", "µm", "Zoë"), ("{}.50 °C", "°C", "Größe")],
)
def test_signs_in_a_western_file_are_not_taken_for_foreign_letters(cell, unit, word):
    text = "size,who\n" + "".join(f"{cell.format(n)},{word}\n" for n in range(30))
    size, who = read_table(text.encode("cp1252"), "file").columns.values()
    assert (size.values.to_list(), size.unit) == ([n + 0.5 for n in range(30)], unit)
    assert set(who.values) == {word}
