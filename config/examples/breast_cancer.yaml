# A real posterior. First write the data, which scikit-learn bundles (the `examples` extra):
#     python config/examples/export_breast_cancer.py
name: breast_cancer
targets:
  cancer: {family: logistic, data: breast_cancer.csv, label: target, prior_sd: 0.25}
covariance:
  relative: true  # epsilon as a fraction of ‖Cov‖
  replicates: 100
  grid:
    epsilon: [0.6, 0.4]
