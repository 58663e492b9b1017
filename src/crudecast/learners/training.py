"""Train one network for each component, all at once, in JAX."""

import os
import warnings
from functools import partial

import numpy as np

from crudecast.arrays import Floats
from crudecast.errors import needing
from crudecast.learners.networks import Weights, forward
from crudecast.storage import compiled_folder

# Tasks already fill the cores, and sums split among threads would round differently.
os.environ.setdefault("PJRT_NPROC", "1")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Workers share any GPU.

with needing("JAX", "the LSTM, GRU and CNN models", "pip install --force-reinstall jax optax"):
    import jax
    import jax.numpy as jnp
    import optax

if not jax.config.values["jax_compilation_cache_dir"]:
    jax.config.update("jax_compilation_cache_dir", str(compiled_folder()))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)

_ROW_BUCKET = 250


def train(
    kind: str, weights: Weights, x: Floats, y: Floats, epochs: int, rate: float, decay: float
) -> Weights:
    """Minimise squared error plus ``decay`` times the squared weights, by full-batch Adam.

    Args:
        x: Inputs, (components, rows, lags).
        y: Targets, (components, rows, outputs).
    """
    rows = x.shape[1]
    # Rows of no weight fill the last bucket, so that few shapes are ever compiled.
    padding = ((0, 0), (0, -rows % _ROW_BUCKET), (0, 0))
    share = np.pad(np.full(rows, 1 / rows), padding[1])
    batch = [each.astype(np.float32) for each in (np.pad(x, padding), np.pad(y, padding), share)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*persistent compilation cache")  # It only saves time.
        trained = _train_all(kind, weights, batch, epochs, rate, decay)
    return {name: np.asarray(values) for name, values in trained.items()}


@partial(jax.jit, static_argnums=0)
def _train_all(
    kind: str, weights: Weights, batch: list[jax.Array], epochs: int, rate: float, decay: float
) -> Weights:
    x, y, share = batch
    optimiser = optax.chain(optax.add_decayed_weights(2 * decay), optax.adam(rate))

    def train_one(weights: Weights, x: jax.Array, y: jax.Array) -> Weights:
        def loss(weights: Weights) -> jax.Array:
            errors = forward(kind, weights, x, jnp, jax.lax.scan) - y
            return share @ jnp.mean(errors**2, axis=1)

        def epoch(_: int, carried: tuple) -> tuple:
            weights, moments = carried
            updates, moments = optimiser.update(jax.grad(loss)(weights), moments, weights)
            return optax.apply_updates(weights, updates), moments

        return jax.lax.fori_loop(0, epochs, epoch, (weights, optimiser.init(weights)))[0]

    return jax.vmap(train_one)(weights, x, y)
