"""How long AWS takes over its slow steps, so that a rehearsal can show what waits for what."""

from typing import Literal

Step = Literal[
    "cluster", "cluster-upgrade", "cluster-update", "nat", "node-group", "node-group-update", "addon", "fargate"
]

# Round figures that model AWS; they are not measurements.
MODELLED_SECONDS: dict[Step, float] = {
    "cluster": 600,
    "cluster-upgrade": 480,
    "cluster-update": 60,
    "nat": 120,
    "node-group": 180,
    "node-group-update": 300,
    "addon": 30,
    "fargate": 120,
}

_CONTROLLER_SECONDS = 15

_scale = 0.0


def seconds(step: Step) -> float:
    """How long the step takes in this sandbox."""
    return MODELLED_SECONDS[step] * _scale


def patience(step: Step) -> float:
    """How long EKS waits for pods in this step: three times its length, and enough for the real controllers."""
    return 3 * seconds(step) + _CONTROLLER_SECONDS


def set_scale(scale: float) -> None:
    """Make steps take this fraction of their modelled time: 0 is at once, 1 is like AWS."""
    global _scale
    if scale < 0:
        raise ValueError(f"The pace cannot be negative: {scale}")
    _scale = scale
