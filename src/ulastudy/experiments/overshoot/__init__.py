"""Why Propositions 2 and 3 prescribe more gradients than are needed."""
