# Propositions 2 and 3 taken literally, at d = α = β = ε = 1 and δ = 0.1. The values are those of
# `ulastudy plan --d 1 --epsilon 1`, with η rounded down and the counts up.
# The single chain takes 3·10⁸ steps, and the parallel chains 10⁹ in all, in each replicate.
name: recipe
targets:
  gaussian: {family: gaussian, alpha: 1, beta: 1}
covariance:
  delta: 0.1
  replicates: 40
  wishart: false  # simulate the parallel chains too
  grid:
    d: 1
    epsilon: 1
    eta: 0.00037037037037
    m: [0, 20900]
    n: 295556651
    N: 54733
