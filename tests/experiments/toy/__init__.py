"""An example experiment: in a convex potential, chains spread no faster than free diffusion."""
