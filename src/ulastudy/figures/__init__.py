"""From datasets to figures in one theme, each with its plotted data and its caption."""
