import io

import polars as pl

from harness.samples import DATA


def test_a_preset_and_an_experiment_on_your_own_table(visit, server, tmp_path):
    visitor = visit(f"{server.url}/experiments")
    visitor.sees("Not measured yet")
    visitor.type("Seeds", "1")
    visitor.press("Run the experiment")
    visitor.sees("The measurements")
    assert "Not measured yet" not in visitor.text

    table = tmp_path / "**my** <i>wine.csv"
    table.write_bytes((DATA / "wine.csv").read_bytes())
    visitor.go("Cluster")
    visitor.upload(table)
    visitor.go("Experiments")
    visitor.page.get_by_text("Your own", exact=True).click()
    visitor.sees("Tell methods the true number")
    visitor.type("Seeds", "2")
    visitor.press("Run the experiment")
    visitor.sees("8 runs done")
    runs = pl.read_csv(io.BytesIO(visitor.download("Every run")))
    assert runs["table"].to_list() == ["**my** <i>wine.csv (your table)"] * 8
    assert runs.filter(method="k-means")["Accuracy"].min() > 0.9

    visitor.go("Prepare")
    visitor.go("Experiments")
    visitor.sees("8 runs done")
    visitor.type("Seeds", "3")
    visitor.sees("Run the experiment")
    assert "Every run" not in visitor.text
