import io

import pytest
import xlsxwriter

from clusterlab.dashboard.columns.interpret import read_table


@pytest.mark.parametrize(("top", "left"), [(0, 0), (3, 27)])
def test_a_cell_shown_as_a_percentage_reads_as_it_does_in_csv(top, left):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(top, left, ["plain", "built in", "custom", "only a sign"])
        for column, code in enumerate(["General", "0%", "0.000%;[Red]-0.000%", '0.00"%"']):
            sheet.write_column(
                top + 1, left + column, [0.07, -0.125, 1.5], book.add_format({"num_format": code})
            )
    table = read_table(file.getvalue(), "rates.xlsx")
    stored, shown = [0.07, -0.125, 1.5], [7, -12.5, 150]
    assert [column.values.to_list() for column in table.columns.values()] == [stored, shown, shown, stored]
    assert table.cells().row(1) == ("-0.125", "-12.5%", "-12.5%", "-0.125")
