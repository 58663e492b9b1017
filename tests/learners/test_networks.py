import numpy as np
import pytest
from scipy.signal import correlate
from scipy.special import expit

from crudecast.learners.networks import forward, initial_weights
from crudecast.learners.training import _train_one, train

KINDS = ("lstm", "gru", "cnn")


def plain_recurrent(kind, w, lags):
    """The textbook equations, one gate and one time step at a time."""
    count = {"lstm": 4, "gru": 3}[kind]
    u, r, b = (np.split(w[name], count, axis=1) for name in ("input", "hidden", "bias"))
    h = c = np.zeros(len(w["hidden"]))
    for x in lags:
        if kind == "lstm":
            i, f, o = (expit(x * u[k][0] + h @ r[k] + b[k][0]) for k in range(3))
            c = f * c + i * np.tanh(x * u[3][0] + h @ r[3] + b[3][0])
            h = o * np.tanh(c)
        else:
            reset, z = (expit(x * u[k][0] + h @ r[k] + b[k][0]) for k in range(2))
            h = z * h + (1 - z) * np.tanh(x * u[2][0] + b[2][0] + reset * (h @ r[2]))
    return h @ w["output"]


def plain_cnn(w, lags):
    layer = lags[:, None]
    for name in ("first", "second"):
        filters = w[name].reshape(3, layer.shape[1], -1)
        maps = [correlate(layer, filters[..., k], "valid")[:, 0] for k in range(filters.shape[2])]
        layer = np.maximum(np.column_stack(maps) + w[f"{name}_bias"], 0)
    return layer.ravel() @ w["output"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_networks_follow_their_equations(kind):
    rng = np.random.default_rng(0)
    weights = {k: rng.normal(size=v.shape) for k, v in initial_weights(kind, 2, 7, 3, 2, 0).items()}
    x = rng.normal(size=(2, 4, 7))
    found = forward(kind, weights, x)
    for component, row in np.ndindex(2, 4):
        own = {name: values[component] for name, values in weights.items()}
        lags = x[component, row]
        expected = plain_cnn(own, lags) if kind == "cnn" else plain_recurrent(kind, own, lags)
        assert found[component, row] == pytest.approx(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_each_component_learns_its_own_rule(kind):
    x = np.random.default_rng(1).normal(size=(2, 300, 5))
    y = np.stack([x[0, :, -1:] - x[0, :, -2:-1], -x[1, :, -3:-2]])
    start = initial_weights(kind, 2, 5, 8, 1, seed=0)
    assert not forward(kind, start, x).any()
    trained = train(kind, start, x[:, :200], y[:, :200], epochs=200, rate=0.03, decay=0)
    errors = forward(kind, trained, x[:, 200:]) - y[:, 200:]
    assert (errors.std(axis=(1, 2)) < 0.25).all()


def test_one_compilation_serves_any_number_of_components_and_rows():
    x = np.random.default_rng(2).normal(size=(3, 400, 6))
    start, before = initial_weights("gru", 3, 6, 2, 1, seed=0), _train_one._cache_size()
    together = train("gru", start, x, x[..., -1:], epochs=3, rate=0.03, decay=0)
    last = {name: values[2:] for name, values in start.items()}
    alone = train("gru", last, x[2:], x[2:, :, -1:], epochs=3, rate=0.03, decay=0.0)
    train("gru", last, x[2:, :30], x[2:, :30, -1:], epochs=5, rate=0.01, decay=0.1)
    assert _train_one._cache_size() == before + 1
    assert all(np.array_equal(together[name][2:], alone[name]) for name in start)
