"""The theme and the canvas. Nothing here knows an experiment."""
