import polars as pl

from clusterlab.dashboard.columns.interpret import read_table
from clusterlab.dashboard.preprocessing.pipeline import prepare


def test_spellings_of_a_word_are_one_category_but_genotypes_are_not():
    seasons = ["Winter", "Winter", "winter", "WINTER", "Winter.", "Ｗinter", "Summer", "Summer"]
    genotypes = ["AA", "Aa", "aa", "AaBb", "aaBb", "AA", "Aa", "aa"]
    frame = pl.DataFrame({"height": [1.5, 2, 4, 3, 8, 9, 7, 5], "season": seasons, "genotype": genotypes})
    table = read_table(frame.write_csv().encode(), "plants.csv")
    features = prepare(table)
    assert features.values["season"].to_list() == ["Winter"] * 6 + ["Summer"] * 2
    assert features.values["genotype"].to_list() == genotypes
    assert table.cells()["season"].to_list() == seasons
    assert any('one category in "season".' in step.text for step in features.steps)
