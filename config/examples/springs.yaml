# A potential written in Python.
name: springs
targets:
  springs: {family: python, file: springs.py}
covariance:
  relative: true  # epsilon as a fraction of ‖Cov‖
  eta_ratio: 0.25
  replicates: 1000
  grid:
    epsilon: [0.4, 0.2]
decomposition:
