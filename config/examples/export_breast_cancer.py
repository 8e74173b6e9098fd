"""Write breast_cancer.csv beside this file.

The Wisconsin diagnostic breast cancer data (Wolberg, Street and Mangasarian; UCI Machine Learning
Repository), as bundled with scikit-learn.
"""

from pathlib import Path

from sklearn.datasets import load_breast_cancer

path = Path(__file__).with_name("breast_cancer.csv")
load_breast_cancer(as_frame=True).frame.to_csv(path, index=False)
print(f"Wrote {path}")
