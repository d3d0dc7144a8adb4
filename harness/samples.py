"""The bundled tables as arrays."""

from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).parent.parent / "data"
LABELLED = sorted(path.stem for path in DATA.glob("*.csv"))


def load(name):
    """The number columns, with gaps at the median, and the class of each row as a number."""
    table = pd.read_csv(DATA / f"{name}.csv")
    classes = pd.factorize(table.pop(table.columns[-1]))[0]
    numbers = table.select_dtypes("number")
    return numbers.fillna(numbers.median()).to_numpy(float), classes


def zscore(X):
    return (X - X.mean(axis=0)) / np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
