# yaml-language-server: $schema=../workflow/schemas/study.schema.json
# The default study. config/README.md explains every key.
name: default
seed: 1

targets:
  gaussian: {family: gaussian, alpha: 1, beta: 1}
  # Too wide in one direction, by a variance of d. Proposition 3 does not cover this start.
  spiked: {family: gaussian, alpha: 1, beta: 1, start: spiked}
  # Not Gaussian: the first is symmetric and the second is not. Both have ‖Cov‖ ≈ 1.
  logcosh: {family: logcosh, alpha: 0.5, beta: 1.35}
  skewed: {family: skewed, alpha: 0.6, beta: 2}
  huber: {family: huber, slope: 0.5}

covariance:
  targets: [gaussian, spiked, logcosh, skewed]
  delta: 0.1
  relative: true  # epsilon as a fraction of ‖Cov‖
  # Coordinate-steps per cell. What costs more is left to the limit law, which answers from
  # ε = 0.05 down. At that ε the Gaussians in d = 2 have both routes.
  budget: 1.5e10
  budgets: {gaussian: 4.5e9, spiked: 4.5e9}
  grid:
    d: [2, 8, 32]
    epsilon: [0.4, 0.2, 0.05, 0.01, 1e-4, 1e-6]

# These three reuse the simulations above.
agreement:
  targets: [gaussian, spiked]
decomposition:
  targets: [gaussian, logcosh]
concentration:

ingredients:
  targets: [gaussian, logcosh]

burn_in:
  d: [16, 256, 4096, 65536, 1048576]
  chains: 4096
  epsilon: 0.04  # a gap needs ε ≤ 0.05·‖Cov‖, and the ridge has ‖Cov‖ = 0.84 at d = 16

tails:
  targets: [gaussian, huber]
  chains: 20000
  grid:
    d: [1, 4]
    eta: [0.3, 1.5]  # 1.5 lies between 1/M and 2/M for the Gaussian
    sigma: [0, 1]
    t: [1, 4, 16, 64]
    delta: [0.1, 0.01, 0.001]

figures:
  width: 7
  font_size: 8
  d: 8
  epsilon: 1e-4
