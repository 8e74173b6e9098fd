"""What a run shows on the screen. Snakemake finds a logger plugin by the name of its package."""

from snakemake_logger_plugin_ulastudy.handler import LogHandler

__all__ = ["LogHandler"]
