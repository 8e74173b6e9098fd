# yaml-language-server: $schema=../workflow/schemas/study.schema.json
# The published study: `make published`, about 30 minutes on 2 cores. It needs the data that the two
# scripts config/examples/export_*.py write.
name: full
seed: 1

targets:
  gaussian: {family: gaussian, alpha: 1, beta: 1}
  spiked: {family: gaussian, alpha: 1, beta: 1, start: spiked}
  anisotropic: {family: gaussian, alpha: 1, beta: 4}
  logcosh: {family: logcosh, alpha: 0.5, beta: 1.35, noise: bounded}  # noisy only in `tails`
  skewed: {family: skewed, alpha: 0.6, beta: 2}
  cancer: {family: logistic, data: examples/breast_cancer.csv, label: target, prior_sd: 0.25}
  iris: {family: logistic, data: examples/iris.csv, label: target, prior_sd: 1}
  wine: {family: logistic, data: examples/wine.csv, label: target, prior_sd: 1}
  huber: {family: huber, slope: 0.5}

covariance:
  relative: true  # ‖Cov‖ is within 1% of 1, except for the three posteriors
  # The budgets share out the time. They stop short of d = 512, where the eigenvalues of the
  # simulated errors would take ten minutes a cell, which a budget does not count.
  budget: 2e10
  budgets: {gaussian: 1.2e10, spiked: 1.2e10, anisotropic: 4.2e9, logcosh: 6e10, skewed: 6e10, iris: 2e11}
  # A posterior's limit law is measured, and its noise hides a smaller ε.
  epsilons:
    cancer: [0.4, 0.05, 0.01, 0.003, 1e-3]
    iris: [0.4, 0.2, 0.05, 0.02, 0.01, 0.003, 1e-3]
    wine: [0.4, 0.05, 0.01, 0.003, 1e-3]
  grid:
    d: [2, 8, 32, 128, 512]
    epsilon: [0.4, 0.2, 0.1, 0.05, 0.02, 0.01, 0.003, 1e-3, 1e-4, 1e-5, 1e-6]

agreement:

overshoot:
  targets: [gaussian, logcosh, skewed]
  d: 2
  epsilon: [0.01, 1e-3, 1e-4, 1e-5, 1e-6]
  # At the paper's step size, only the Gaussian's parallel chains are cheap enough to simulate.
  epsilons: {gaussian: [0.4, 0.01, 1e-3, 1e-4, 1e-5, 1e-6]}
  budget: 2e11

decomposition:
  targets: [gaussian, logcosh]
concentration:
  targets: [gaussian, anisotropic, logcosh, skewed]
ingredients:

burn_in:
  d: {from: 16, to: 1048576, per_octave: 0.5}
  epsilon: [0.04, 0.01]
  chains: 32768

frontier:
  targets: [gaussian, spiked, logcosh]
  d: 8
  epsilon: 0.1
  chains: [4, 16, 64, 256, 1024, 4096]

sensitivity:
  targets: [gaussian, logcosh]
  d: 2
  epsilon: 0.2
  replicates: 12000
  eta_ratio: [0.0625, 0.125, 0.25, 0.5]
  offset: [0, 1e1, 1e3, 1e5, 1e10, 1e20, 1e30, 1e40]

tails:
  targets: [anisotropic, logcosh, huber]
  chains: 2e6
  relative: true  # eta in units of 1/β, so that 1.8 lies between 1/M and 2/M
  grid:
    d: [1, 3, 10]
    eta: [0.5, 1, 1.8]
    sigma: [0, 1, 2]
    t: [1, 2, 4, 16, 64]
    delta: [0.1, 1e-3, 1e-5]

figures:
  d: 32
  epsilon: 1e-3
  # Those with the least and the greatest slopes, among the built targets and the real ones.
  headline: [gaussian, spiked, skewed, cancer, wine]
