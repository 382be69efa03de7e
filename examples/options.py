"""A worked example of a Workload: pricing American put options on a binomial tree."""

import jax
import jax.numpy as jnp
import numpy as np

STEPS, RATE, TILE = 64, 0.03, 1024


@jax.jit
def price(spot: jax.Array, volatility: jax.Array) -> jax.Array:
    """Puts that are struck at 1 and expire in a year."""
    up, growth = jnp.exp(volatility / STEPS**0.5), np.exp(RATE / STEPS)
    chance = (growth - 1 / up) / (up - 1 / up)

    def earlier(_: int, state: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        stock, value = state[0] * up, state[1]
        held = (chance * jnp.roll(value, -1, axis=0) + (1 - chance) * value) / growth
        return stock, jnp.maximum(held, 1 - stock)

    stock = spot * up ** (2.0 * jnp.arange(STEPS + 1)[:, None] - STEPS)
    return jax.lax.fori_loop(0, STEPS, earlier, (stock, jnp.maximum(1 - stock, 0)))[1][0]


def price_one(spot: float, volatility: float) -> float:
    up, growth = np.exp(volatility / STEPS**0.5), np.exp(RATE / STEPS)
    chance = (growth - 1 / up) / (up - 1 / up)
    value = np.zeros(STEPS + 2)
    for step in range(STEPS, -1, -1):
        held = (chance * value[1:] + (1 - chance) * value[:-1]) / growth
        value = np.maximum(held, 1 - spot * up ** (2.0 * np.arange(step + 1) - step))
    return float(value[0])


class Options:
    size = 2**14  # options in one pass

    def inputs(self, size: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng(0)
        spot, volatility = rng.uniform(0.7, 1.3, size), rng.uniform(0.1, 0.5, size)
        return {"spot": spot.astype(np.float32), "volatility": volatility.astype(np.float32)}

    def split(self, inputs: dict[str, np.ndarray]) -> list[dict[str, np.ndarray]]:
        starts = range(0, len(inputs["spot"]), TILE)
        return [{name: x[at : at + TILE] for name, x in inputs.items()} for at in starts]

    def run(self, tile: dict[str, np.ndarray]) -> dict[str, jax.Array]:
        return {"price": price(tile["spot"], tile["volatility"])}

    def check(self, tile: dict[str, np.ndarray], result: dict[str, np.ndarray]) -> bool:
        expected = list(map(price_one, tile["spot"][::64], tile["volatility"][::64]))
        return np.allclose(result["price"][::64], expected, atol=1e-3)
