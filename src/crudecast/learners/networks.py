"""LSTM, GRU and CNN forecasters, each written once for both JAX and NumPy.

JAX trains them (see ``training``); NumPy runs them, so a cached fit forecasts without JAX.
Weights may carry a leading axis of components. Inputs are (..., rows, lags), oldest lag first.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Weights = dict[str, Any]
_KERNEL = 3


def initial_weights(
    kind: str, components: int, lags: int, units: int, outputs: int, seed: int
) -> dict[str, NDArray[np.float32]]:
    """Draw uniform weights. The output layer starts at zero: untrained, it forecasts no change."""
    if kind == "cnn":
        shapes = {"first": (_KERNEL, units), "second": (_KERNEL * units, units)}
        shapes |= {"first_bias": (1, units), "second_bias": (1, units)}
        features = (lags - 2 * (_KERNEL - 1)) * units
    else:
        gates = {"lstm": 4, "gru": 3}[kind] * units
        shapes = {"input": (1, gates), "hidden": (units, gates), "bias": (1, gates)}
        features = units
    rng = np.random.default_rng(seed)
    weights = {
        name: rng.uniform(-1, 1, (components, *shape)) / np.sqrt(units)
        for name, shape in shapes.items()
    }
    weights["output"] = np.zeros((components, features, outputs))
    return {name: values.astype(np.float32) for name, values in weights.items()}


def forward(kind: str, weights: Weights, x: Any, xp: Any = np, scan: Any = None) -> Any:
    """Run a network with the array library ``xp`` and its ``scan``: (..., rows, outputs)."""
    # Inside, rows come last. Units are few, so only that axis is long enough for vector code.
    turned, x = {name: values.mT for name, values in weights.items()}, x.mT
    last = _convolve(turned, x, xp) if kind == "cnn" else _recur(kind, turned, x, xp, scan or _scan)
    return (turned["output"] @ last).mT


def _recur(kind: str, weights: Weights, x: Any, xp: Any, scan: Callable) -> Any:
    """The hidden state after the newest lag."""
    cell = _lstm if kind == "lstm" else _gru

    def step(state: tuple[Any, Any], lag: Any) -> tuple[tuple[Any, Any], None]:
        fresh = weights["input"] * lag[..., None, :] + weights["bias"]
        return cell(fresh, weights["hidden"] @ state[0], state, xp), None

    zeros = xp.zeros((*x.shape[:-2], weights["hidden"].shape[-1], x.shape[-1]), x.dtype)
    (hidden, _), _ = scan(step, (zeros, zeros), xp.moveaxis(x, -2, 0))
    return hidden


def _lstm(fresh: Any, recalled: Any, state: tuple[Any, Any], xp: Any) -> tuple[Any, Any]:
    """Hochreiter and Schmidhuber (1997), with a forget gate."""
    admit, keep, reveal, candidate = _gates(fresh + recalled, 4, xp)
    memory = _sigmoid(keep, xp) * state[1] + _sigmoid(admit, xp) * xp.tanh(candidate)
    return _sigmoid(reveal, xp) * xp.tanh(memory), memory


def _gru(fresh: Any, recalled: Any, state: tuple[Any, Any], xp: Any) -> tuple[Any, Any]:
    """Cho et al. (2014), with the reset gate applied after the hidden weights."""
    new, old = _gates(fresh, 3, xp), _gates(recalled, 3, xp)
    reset, keep = _sigmoid(new[0] + old[0], xp), _sigmoid(new[1] + old[1], xp)
    return keep * state[0] + (1 - keep) * xp.tanh(new[2] + reset * old[2]), state[1]


def _convolve(weights: Weights, x: Any, xp: Any) -> Any:
    """Two convolutions of width three with ReLU, flattened."""
    layer = x[..., None, :]
    for name in ("first", "second"):
        length = layer.shape[-3] - _KERNEL + 1
        shifted = [layer[..., i : i + length, :, :] for i in range(_KERNEL)]
        filters, bias = (weights[key][..., None, :, :] for key in (name, f"{name}_bias"))
        layer = xp.maximum(filters @ xp.concatenate(shifted, axis=-2) + bias, 0)
    return layer.reshape(*x.shape[:-2], -1, x.shape[-1])


def _gates(values: Any, count: int, xp: Any) -> list[Any]:
    # JAX differentiates a split faster than slices, but NumPy's takes longer than the gates' sums.
    if xp is not np:
        return xp.split(values, count, axis=-2)
    units = values.shape[-2] // count
    return [values[..., gate * units : (gate + 1) * units, :] for gate in range(count)]


def _sigmoid(values: Any, xp: Any) -> Any:
    return 0.5 + 0.5 * xp.tanh(0.5 * values)


def _scan(step: Callable, state: Any, inputs: Any) -> tuple[Any, None]:
    for each in inputs:
        state, _ = step(state, each)
    return state, None
