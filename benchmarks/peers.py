"""The same work as ulastudy's samplers, in BlackJAX and in plain JAX.

Each function returns callables that produce one covariance per replicate.
"""

import blackjax
import jax
import jax.numpy as jnp
import numpy as np

BLOCK = 250  # steps whose moments are summed at once


def gradient_of(case):
    """The target's gradient about its mode."""
    target, dtype = case.dynamics.target, np.float32
    if case.family.family == "gaussian":
        precisions = target.precisions.astype(dtype)
        return lambda x: precisions * x
    if case.family.family == "logcosh":
        return lambda x: target.alpha * x + (target.beta - target.alpha) * jnp.tanh(x)
    halves, mode = (case.signed_rows / 2).astype(dtype), target.mode.astype(dtype)
    total = halves.sum(axis=0)
    return lambda x: x + mode - total + jnp.tanh((x + mode) @ halves.T) @ halves


def _covariance(first, second, count):
    mean = np.asarray(first, float) / count
    return np.asarray(second, float) / count - mean[:, :, None] * mean[:, None, :]


def _jax_walk(case, noise_per_block):
    """A function that takes `steps` steps from x, and returns the last iterate and the path."""
    gradient, eta = gradient_of(case), case.dynamics.step_size
    kernel = blackjax.sgld(lambda x, _: -gradient(x))  # with the full gradient, SGLD is ULA

    def walk(key, x, steps, keep):
        def step(x, randomness):
            if noise_per_block:
                x = x - eta * gradient(x) + (2 * eta) ** 0.5 * randomness
            else:
                x = kernel.step(randomness, x, None, eta)
            return x, x if keep else None

        if noise_per_block:
            return jax.lax.scan(step, x, jax.random.normal(key, (steps, *x.shape)))
        return jax.lax.scan(step, x, jax.random.split(key, steps))

    return walk


def _jax_sampler(case, generator, noise_per_block):
    walk, d, replicates = _jax_walk(case, noise_per_block), case.d, case.replicates
    parallel = case.estimator == "ep"
    draws = min(case.size, max(1, 2**15 // (replicates * d))) if parallel else BLOCK
    while case.size % draws:
        draws -= 1

    def block(carry, key):
        x, first, second = carry
        if parallel:
            kept = walk(key, jnp.zeros((draws, replicates, d)), case.burn_in + 1, False)[0]
        else:
            x, kept = walk(key, x, draws, True)
        return (x, first + kept.sum(0), second + jnp.einsum("tri,trj->rij", kept, kept)), None

    @jax.jit
    def run(key):
        start = (
            jnp.zeros((replicates, d)),
            jnp.zeros((replicates, d)),
            jnp.zeros((replicates, d, d)),
        )
        return jax.lax.scan(block, start, jax.random.split(key, case.size // draws))[0][1:]

    key = jax.random.key(0, impl=generator)
    compiled = run.lower(key).compile()
    return lambda: _covariance(*compiled(key), case.size)


def jax_forms(case, noise_per_block):
    """Jitted float32 scans, one for each of JAX's generators.

    BlackJAX's kernel draws each step's noise for all chains at once. Drawing a whole block's noise
    first needs a hand-written step in its place.
    """
    return [_jax_sampler(case, name, noise_per_block) for name in ("threefry2x32", "rbg")]
