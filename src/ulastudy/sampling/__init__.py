"""The samplers. They share one step, and differ only in which iterates they keep."""
