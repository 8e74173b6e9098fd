# yaml-language-server: $schema=../workflow/schemas/study.schema.json
# The default study. config/README.md explains every key.
name: default
seed: 1

targets:
  gaussian: {family: gaussian, alpha: 1, beta: 1}
  # Too wide in one direction, by a variance of d. Proposition 3 does not cover this start.
  spiked: {family: gaussian, alpha: 1, beta: 1, start: spiked}
  # Not Gaussian, with ‖Cov‖ ≈ 1, so that an ε means the same as above.
  logcosh: {family: logcosh, alpha: 0.5, beta: 1.35}
  huber: {family: huber, slope: 0.5}

covariance:
  targets: [gaussian, spiked, logcosh]
  delta: 0.1
  # Coordinate-steps per cell. It leaves out d = 32 at ε = 0.05, and more for logcosh, whose
  # parallel chains must be simulated.
  budget: 3e10
  grid:
    d: [2, 8, 32]
    epsilon: [0.4, 0.2, 0.1, 0.05]

# These two reuse the simulations above.
decomposition:
  targets: [gaussian, logcosh]
concentration:

ingredients:
  targets: [gaussian, logcosh]

burn_in:
  d: [16, 256, 4096, 65536, 1048576]
  epsilon: 0.1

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
  epsilon: 0.1
