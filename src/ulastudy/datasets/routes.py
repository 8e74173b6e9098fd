"""Telling simulated results from the limit law's, in tables and in words."""

import pandas as pd

ROUTE_NAMES = {"simulation": "simulated", "limit": "by the limit law"}
ROUTE_SUFFIXES = {"simulation": "", "limit": "_limit"}  # of the variables in fits.nc


def with_routes(table: pd.DataFrame) -> pd.DataFrame:
    """Format 1 lets a result go without `route`, if all of it was simulated."""
    if "route" in table:
        return table
    return table.assign(route="simulation", gap_limit=float("nan"))


def by_route(table: pd.DataFrame) -> str:
    """For a sentence about these rows: which route gave them."""
    routes = set(with_routes(table)["route"])
    return " and ".join(name for route, name in ROUTE_NAMES.items() if route in routes)
