# yaml-language-server: $schema=../workflow/schemas/study.schema.json
# Every rule at the smallest useful size. Its numbers are too noisy to mean anything.
name: smoke
seed: 1

targets:
  gaussian: {family: gaussian, alpha: 1, beta: 2}
  logcosh: {family: logcosh, alpha: 0.5, beta: 1.35}
  huber: {family: huber, slope: 1}

covariance:
  replicates: 64
  grid: {d: 4, epsilon: [0.4, 0.3, 0.001]}
agreement: {targets: gaussian}
overshoot: {targets: gaussian, d: 4, epsilon: 0.001}
decomposition:
concentration:
ingredients: {d: 2, eta_beta: 0.2, offset: 1, steps: [1, 10, 100]}
burn_in: {d: [1024, 4096], epsilon: 0.04, eta: 0.02, chains: 1024}
frontier: {targets: gaussian, replicates: 64, d: 4, epsilon: 0.3, chains: [4, 32]}
sensitivity: {targets: gaussian, replicates: 64, d: 4, epsilon: 0.3, eta_ratio: [0.25, 0.5], offset: 100}
tails:
  targets: [gaussian, huber]
  chains: 4000
  slopes: 1
  grid: {d: 2, eta: 0.5, sigma: [0, 1], t: [1, 10], delta: [0.1, 0.01]}
