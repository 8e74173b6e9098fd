"""Write iris.csv and wine.csv beside this file, each with two classes in the column `target`.

Both are from the UCI Machine Learning Repository, as bundled with scikit-learn: R. A. Fisher's
irises, and the Italian wines of M. Forina and others.
"""

from pathlib import Path

from sklearn.datasets import load_iris, load_wine

iris, wine = load_iris(as_frame=True).frame, load_wine(as_frame=True).frame
two_species = iris[iris["target"] > 0]  # versicolor and virginica, which overlap
tables = {
    "iris": two_species.assign(target=two_species["target"] - 1),
    "wine": wine.assign(target=(wine["target"] == 1).astype(int)),  # one cultivar against two
}
for name, table in tables.items():
    path = Path(__file__).with_name(f"{name}.csv")
    table.to_csv(path, index=False)
    print(f"Wrote {path}")
