"""The hybrid of Harris hawks and sine-cosine that searches for a subset of the features.

The moves are those of Mirjalili (2016) and of Heidari and others (2019), spelled out in
docs/methods.md. How the two are joined is our reading of the paper that combines them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

ALPHA = 0.99
HAWKS = 6
AGENTS_PER_HAWK = 5
LEVY_BETA = 1.5
LEVY_SCALE = 0.01
_LEVY_SIGMA = (
    math.gamma(1 + LEVY_BETA)
    * math.sin(math.pi * LEVY_BETA / 2)
    / (math.gamma((1 + LEVY_BETA) / 2) * LEVY_BETA * 2 ** ((LEVY_BETA - 1) / 2))
) ** (1 / LEVY_BETA)


@dataclass
class Objective:
    """alpha * error + (1 - alpha) * selected / all. Remembers the best position it was shown."""

    #: From a boolean mask that selects at least one feature, to an error in 0..1.
    error: Callable[[np.ndarray], float]
    best_fitness: float = math.inf
    best_position: np.ndarray = field(default_factory=lambda: np.empty(0))
    _fitness: dict[bytes, float] = field(default_factory=dict)

    def __call__(self, position: np.ndarray) -> float:
        mask = position > 0.5
        if not mask.any():
            return math.inf
        key = np.packbits(mask).tobytes()
        if key not in self._fitness:
            self._fitness[key] = ALPHA * self.error(mask) + (1 - ALPHA) * float(mask.mean())
        if self._fitness[key] < self.best_fitness:
            self.best_fitness, self.best_position = self._fitness[key], position.copy()
        return self._fitness[key]

    @property
    def evaluations(self) -> int:
        """How many distinct subsets have been rated."""
        return len(self._fitness)

    @property
    def selected(self) -> np.ndarray:
        return self.best_position > 0.5


def search(
    objective: Objective, features: int, rounds: int, seed: int
) -> list[dict[str, float | int]]:
    """Leaves the best subset in `objective`, and returns how it stood after each round."""
    random = np.random.default_rng(seed)
    groups = random.random((HAWKS, AGENTS_PER_HAWK, features))
    each_group = np.arange(HAWKS)
    # With few features, random positions might all select nothing.
    groups[0, 0] = 0.5 + groups[0, 0] / 2
    np.apply_along_axis(objective, 2, groups)
    curve = []
    for done in range(rounds):
        left = 1 - done / rounds
        groups = _sine_cosine(groups, objective.best_position, left, random)
        fitness = np.apply_along_axis(objective, 2, groups)
        hawks = groups[each_group, fitness.argmin(axis=1)]
        hawks = np.array([_hunt(hawk, hawks, objective, left, random) for hawk in hawks])
        np.apply_along_axis(objective, 1, hawks)
        groups[each_group, fitness.argmax(axis=1)] = hawks
        curve.append(
            {
                "round": done + 1,
                "evaluations": objective.evaluations,
                "best_fitness": objective.best_fitness,
                "selected_features": int(objective.selected.sum()),
            }
        )
    return curve


def _sine_cosine(
    agents: np.ndarray, best: np.ndarray, left: float, random: np.random.Generator
) -> np.ndarray:
    angle, pull, coin = random.random((3, *agents.shape))
    wave = np.where(coin < 0.5, np.sin(2 * np.pi * angle), np.cos(2 * np.pi * angle))
    return (agents + 2 * left * wave * np.abs(2 * pull * best - agents)).clip(0, 1)


def _hunt(
    hawk: np.ndarray,
    hawks: np.ndarray,
    objective: Objective,
    left: float,
    random: np.random.Generator,
) -> np.ndarray:
    u, best, mean = random.random, objective.best_position, hawks.mean(axis=0)
    energy, jump = 2 * (2 * u() - 1) * left, 2 * (1 - u())
    is_soft, coin = abs(energy) >= 0.5, u() < 0.5
    if abs(energy) >= 1:
        other = random.choice(hawks)
        moved = other - u() * np.abs(other - 2 * u() * hawk) if coin else best - mean - u() * u()
    elif coin and is_soft:
        moved = best - hawk - energy * np.abs(jump * best - hawk)
    elif coin:
        moved = best - energy * np.abs(best - hawk)
    else:
        dive = best - energy * np.abs(jump * best - (hawk if is_soft else mean))
        tries = (dive, dive + u(len(hawk)) * _levy_flight(len(hawk), random))
        moved = next(
            (tried for tried in tries if objective(tried.clip(0, 1)) < objective(hawk)), hawk
        )
    return moved.clip(0, 1)


def _levy_flight(size: int, random: np.random.Generator) -> np.ndarray:
    step, divisor = random.standard_normal((2, size))
    return LEVY_SCALE * _LEVY_SIGMA * step / np.abs(divisor) ** (1 / LEVY_BETA)
