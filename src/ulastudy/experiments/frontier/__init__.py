"""Total gradients against sequential steps."""
