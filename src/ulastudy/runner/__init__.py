"""Running work and keeping its files. Nothing here knows an experiment."""
