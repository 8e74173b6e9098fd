"""The gradients that one chain and parallel chains need, and the gap between them."""
