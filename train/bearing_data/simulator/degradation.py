"""The courses that damage takes from its onset to failure."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Shape = Literal["exponential", "accelerating", "linear", "plateau", "sudden"]


def damage(shape: Shape, progress: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.float64]:
    """Damage from 0 to 1 on a logarithmic scale of vibration, for `progress` from onset (0) to failure (1).

    The draws do not depend on the length of `progress`, so one seed gives one course at any sampling interval.
    """
    if shape == "exponential":
        course = progress ** random.uniform(0.9, 1.5)
    elif shape == "accelerating":  # a crack grows faster as it lengthens
        nearness = 10 ** random.uniform(-2.5, -0.7)
        course = np.log1p(-progress / (1 + nearness)) / np.log(nearness / (1 + nearness))
    elif shape == "linear":
        gain = random.uniform(3, 12)
        course = np.log1p(gain * progress) / np.log1p(gain)
    elif shape == "plateau":  # a spall opens, its edges are rolled smooth, and at last it spreads
        height, opening, end = random.uniform(0.25, 0.6), random.uniform(0.01, 0.1), random.uniform(5, 30)
        smoothing = 1 - random.uniform(0, 0.4) * np.sin(np.pi * progress)
        course = height * -np.expm1(-progress / opening) * smoothing + (1 - height) * progress**end
    else:
        course = 0.15 * progress + 0.85 * progress ** random.uniform(10, 40)
    waves = np.arange(1, 9)
    wander = np.sin(np.pi * np.outer(progress, waves)) @ (random.normal(0, 0.08, waves.size) / waves)
    return course * np.exp(wander)
