"""Positions, hedges and risk measures, on arrays."""
