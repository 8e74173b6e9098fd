"""The papers' formulas and exact laws, as pure functions.

Paper A: "On sample complexity for covariance estimation via the unadjusted Langevin algorithm".
Paper B: "Concentration of the Langevin Algorithm's Stationary Distribution".
Errata E1 to E14 are listed in docs/papers.md.
"""
