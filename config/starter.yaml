# A study file is complete in itself. `ulastudy check` validates it and estimates its cost.
name: mine  # outputs go to results/mine/
seed: 1

targets:  # paths are relative to this file
  iso: {family: gaussian, alpha: 1, beta: 1}
  smooth: {family: logcosh, alpha: 0.5, beta: 1.35}
  # cold: {family: gaussian, alpha: 1, beta: 10, start: {offset: 100}}
  # matrix: {family: gaussian, covariance: sigma.csv}
  # posterior: {family: logistic, data: data.csv, label: label, prior_sd: 1}
  # own: {family: python, file: own.py}  # defines d, alpha, beta, potential(x), gradient(x)

covariance:  # one chain against parallel chains
  delta: 0.1  # success: the error is at most epsilon with probability 1 - delta
  route: auto  # simulate what fits the budget, and leave a smaller epsilon to the limit law
  replicates: auto
  relative: false  # true reads epsilon as a fraction of the covariance's norm
  grid:
    d: [2, 8]  # ignored by targets of fixed dimension
    epsilon: [0.4, 0.2, 0.001]
    eta: auto  # or paper, a number, a list, or a range: {from: 0.025, to: 0.2, per_octave: 1}
    m: auto
    n: auto
    N: auto

# Further experiments; a bare heading takes the defaults.
# agreement:
# overshoot:
# decomposition:
# concentration:
# ingredients:
# burn_in:
# frontier:
# sensitivity:
# tails:
#   chains: 100000
#   grid: {d: [1, 10], eta: 0.1, sigma: [0, 1], t: [10, 100], delta: [0.1, 0.01]}

figures:
  width: 7  # inches
  font_size: 8  # points
