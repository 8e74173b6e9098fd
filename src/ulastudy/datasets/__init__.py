"""Results as labelled arrays: building, describing, storing and judging them."""
