"""The limit law: costs at any small ε, without simulating the estimators (docs/limit-law.md)."""
