"""Returns, volatility, lags and indicators: what models compute from a History."""
