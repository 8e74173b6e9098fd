# The limit law held to simulation, on a symmetric target, a skewed one and a small posterior.
# It takes a few minutes on one core.
name: agreement
targets:
  gaussian: {family: gaussian}
  skewed: {family: skewed, alpha: 0.6, beta: 2}
  logistic: {family: logistic, data: made_up.csv}  # 20 random rows of 2 features, and the bias
covariance:
  relative: true
  replicates: 2000
  grid:
    d: 3
    epsilon: [0.4, 0.2, 0.1, 0.05]
agreement:
