"""`clusterlab run FILE --method kmeans --out OUT`, as one would write it with pandas and scikit-learn."""

import sys

import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import scale

source, out, *k = sys.argv[1:]
is_workbook = source.endswith(".xlsx")
table = pd.read_excel(source) if is_workbook else pd.read_csv(source)
numbers = table.select_dtypes("number")
if numbers.empty:
    numbers = pd.get_dummies(table, dtype=float)
X = scale(numbers.fillna(numbers.median()))
fits = [KMeans(n, n_init=10, random_state=0).fit(X) for n in ([int(k[0])] if k else range(2, 13))]
best = max(fits, key=lambda fit: silhouette_score(X, fit.labels_, sample_size=5000, random_state=0))
table = table.join(pd.Series(best.labels_ + 1, name="cluster"))
print(numbers.groupby(table["cluster"]).median())
(table.to_excel if is_workbook else table.to_csv)(out, index=False)
