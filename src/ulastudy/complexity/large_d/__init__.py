"""The limit law without d × d matrices, for targets that are isotropic in all but a few directions.

docs/log-d.md explains the method.
"""
