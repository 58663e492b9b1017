"""Train one network for each component, in JAX."""

import os
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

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
    from jax.flatten_util import ravel_pytree

if not jax.config.values["jax_compilation_cache_dir"]:
    jax.config.update("jax_compilation_cache_dir", str(compiled_folder()))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)

_ROW_BUCKET = 768
# These halve the time to compile, and the code runs as fast.
_QUICK_COMPILING = {
    "xla_cpu_use_fusion_emitters": False,
    "xla_cpu_parallel_codegen_split_count": 1,
    "xla_llvm_disable_expensive_passes": True,
}


def train(
    kind: str, weights: Weights, x: Floats, y: Floats, epochs: int, rate: float, decay: float
) -> Weights:
    """Minimise squared error plus ``decay`` times the squared weights, by full-batch Adam.

    Args:
        x: Inputs, (components, rows, lags).
        y: Targets, (components, rows, outputs).
    """
    rows = x.shape[1]
    # Compiling takes as long as training a dozen networks, so each kind should meet one shape:
    # components, whose number varies, go one by one, and rows of no weight fill the last bucket.
    padding = ((0, 0), (0, -rows % _ROW_BUCKET), (0, 0))
    share = np.pad(np.full(rows, 1 / rows, np.float32), padding[1])
    inputs, targets = (np.pad(each.astype(np.float32), padding) for each in (x, y))
    trained = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*persistent compilation cache")  # It only saves time.
        for component in range(len(x)):
            own = {name: values[component] for name, values in weights.items()}
            batch = inputs[component], targets[component], share
            trained.append(_train_one(kind, own, batch, epochs, float(rate), float(decay)))
    return {name: np.stack([each[name] for each in trained]) for name in weights}


def _if_known(options: dict[str, Any]) -> dict[str, Any]:
    """Give XLA's options back, or none if this version lacks one: they come and go."""
    try:
        jax.jit(lambda: None, compiler_options=options).lower().compile()
    except jax.errors.JaxRuntimeError:
        return {}
    return options


def _recomputing_scan(step: Callable, state: Any, inputs: jax.Array) -> tuple:
    """Scan so that the gradient recomputes the gates, which costs less than storing them."""
    return jax.lax.scan(jax.checkpoint(step, prevent_cse=False), state, inputs)


@partial(jax.jit, static_argnums=0, compiler_options=_if_known(_QUICK_COMPILING))
def _train_one(
    kind: str, weights: Weights, batch: tuple, epochs: int, rate: float, decay: float
) -> Weights:
    x, y, share = batch
    optimiser = optax.chain(optax.add_decayed_weights(2 * decay), optax.adam(rate))
    # As one vector, the weights need the optimiser's steps compiled once, not once for each array.
    start, named = ravel_pytree(weights)

    def loss(flat: jax.Array) -> jax.Array:
        errors = forward(kind, named(flat), x, jnp, _recomputing_scan) - y
        return share @ jnp.mean(errors**2, axis=1)

    def epoch(_: int, carried: tuple) -> tuple:
        flat, moments = carried
        updates, moments = optimiser.update(jax.grad(loss)(flat), moments, flat)
        return optax.apply_updates(flat, updates), moments

    return named(jax.lax.fori_loop(0, epochs, epoch, (start, optimiser.init(start)))[0])
