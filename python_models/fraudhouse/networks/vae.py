"""A variational autoencoder with a mixture prior, whose decoder also says how sure it is."""

import numpy as np

from fraudhouse.networks.layers import Array, Weights, dense, new_layers, noise, relu

HIDDEN, LATENT, PARTS = 64, 8, 4
#: In standard deviations. With less, columns that copy one another would drown all the rest.
LEAST_SPREAD = 0.5


def new_vae(random: np.random.Generator, inputs: int) -> Weights:
    layers = new_layers(
        random,
        encode=(inputs, HIDDEN),
        latent=(HIDDEN, 2 * LATENT),
        encode_skip=(inputs, LATENT),
        decode=(LATENT, HIDDEN),
        output=(HIDDEN, 2 * inputs),
        decode_skip=(LATENT, inputs),
    )
    prior = {"means": noise(random, 1, PARTS, LATENT), "spreads": noise(random, 0, PARTS, LATENT)}
    return layers | prior | {"shares": noise(random, 0, PARTS)}


def surprise(
    xp: Array, weights: Weights, inputs: Array, freedom: float | None, jitter: Array = 0
) -> Array:
    """The negative evidence bound in nats, less a constant. One for each row.

    The likelihood is Student's with `freedom` degrees, or else normal. Training passes standard
    normal `jitter` [n, LATENT]; scoring decodes the latent mean.
    """
    encoded = dense(weights, "latent", relu(dense(weights, "encode", inputs)))
    log_variance = (encoded[:, LATENT:] - 2).clip(-8, 2)
    latent = encoded[:, :LATENT] + dense(weights, "encode_skip", inputs)
    latent = latent + jitter * xp.exp(log_variance / 2)

    width = inputs.shape[1]
    decoded = dense(weights, "output", relu(dense(weights, "decode", latent)))
    error = inputs - decoded[:, :width] - dense(weights, "decode_skip", latent)
    spread = xp.log1p(xp.exp(decoded[:, width:].clip(-20, 20))) + LEAST_SPREAD
    squared = (error / spread) ** 2
    misfit = (freedom + 1) / 2 * xp.log1p(squared / freedom) if freedom else squared / 2

    apart = (latent[:, None] - weights["means"]) / xp.exp(weights["spreads"])
    parts = weights["shares"] - (apart**2 / 2 + weights["spreads"]).sum(2)
    prior = _log_sum_exp(xp, parts) - _log_sum_exp(xp, weights["shares"][None])
    return (misfit + xp.log(spread / LEAST_SPREAD)).sum(1) - prior - log_variance.sum(1) / 2


def _log_sum_exp(xp: Array, values: Array) -> Array:
    largest = xp.amax(values, 1)
    return largest + xp.log(xp.exp(values - largest[:, None]).sum(1))
