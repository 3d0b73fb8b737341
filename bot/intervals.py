"""How far a share that was measured on few cases may be from the true one."""

import math


def wilson(share: float, count: int, z: float = 1.96) -> tuple[float, float]:
    """The Wilson score interval, at 95% unless told otherwise."""
    if not count:
        return 0.0, 1.0
    centre = share + z * z / (2 * count)
    margin = z * math.sqrt(share * (1 - share) / count + (z / (2 * count)) ** 2)
    return (centre - margin) / (1 + z * z / count), (centre + margin) / (1 + z * z / count)
