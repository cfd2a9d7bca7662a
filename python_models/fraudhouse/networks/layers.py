"""Networks as plain functions of their weights, which run on NumPy arrays and on torch's alike.

Training needs torch. Scoring does not, which spares a refresh its import and a decision its
overhead. `xp` is the library that the arrays belong to.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any
Weights = dict[str, Array]
WARM_UP_STEPS = 15


def new_layers(random: np.random.Generator, **shapes: tuple[int, int]) -> Weights:
    """A dense layer of (inputs, outputs) under each name."""
    weights = {}
    for name, (inputs, outputs) in shapes.items():
        bound = max(inputs, 1) ** -0.5
        weights[name] = random.uniform(-bound, bound, (inputs, outputs)).astype(np.float32)
        weights[f"{name}_bias"] = random.uniform(-bound, bound, outputs).astype(np.float32)
    return weights


def noise(random: np.random.Generator, spread: float, *shape: int) -> np.ndarray:
    return spread * random.standard_normal(shape, np.float32)


def dense(weights: Weights, name: str, inputs: Array) -> Array:
    outputs = inputs @ weights[name]
    outputs += weights[f"{name}_bias"]
    return outputs


def relu(values: Array) -> Array:
    return np.maximum(values, 0) if isinstance(values, np.ndarray) else values.relu()


def descend(
    start: Weights, loss: Callable[[Weights], Array], steps: int, rate: float, decay: float = 0
) -> Weights:
    """AdamW, with a rate that falls to zero. `decay` is the total over all the steps."""
    import torch

    from fraudhouse.networks.training import DEVICE

    weights = {
        name: torch.tensor(w, device=DEVICE, requires_grad=True) for name, w in start.items()
    }
    # `torch.optim` imports torch's compiler, which takes longer than a whole training here.
    from torch.optim.adamw import adamw

    values = list(weights.values())
    means, squares = ([torch.zeros_like(value) for value in values] for _ in range(2))
    counts = [torch.zeros((), device=DEVICE) for _ in values]
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # On batches this small, threads mostly wait for each other.
    for step in range(steps):
        gradients = torch.autograd.grad(loss(weights), values, materialize_grads=True)
        with torch.no_grad():
            adamw(
                *(values, [each.contiguous() for each in gradients], means, squares, [], counts),
                fused=True,
                amsgrad=False,
                maximize=False,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                lr=rate * min(1 - step / steps, (step + 1) / min(WARM_UP_STEPS, steps)),
                weight_decay=2 * decay / (rate * steps),
            )
    torch.set_num_threads(threads)
    return {name: value.detach().cpu().numpy() for name, value in weights.items()}
