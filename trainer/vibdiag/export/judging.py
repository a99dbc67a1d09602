"""The runtime's novelty and confidence as a graph. Each is of shape (batch, 1)."""

from typing import Any

import numpy as np

from vibdiag.export.classifying import Assessment, best
from vibdiag.export.graph import Tensor


def judge(description: dict[str, Any], x: Tensor, profile: Tensor, assessed: Assessment) -> dict[str, Tensor]:
    tables, drift = description["novelty"], description["novelty"]["drift"]
    scatters = _scatters(tables, profile)
    modes = np.arange(len(tables["limits"]))
    if drift and assessed.mode:
        mode = assessed.mode
        scatter = mode.look_up(modes[:, None] == modes, bool).op("Where", scatters, np.inf).min()
        radius = mode.look_up(drift["radii"][:, None])
        moved = (x - mode.look_up(description["classifier"]["centres"])).squared().sum().op("Sqrt") / radius
        drifted = moved.op("Max", scatter / mode.look_up(drift["limits"][:, None]))
        novelty = (radius > 0).op("Where", scatter.op("Min", drifted), scatter)
    else:
        bounds = np.array(tables["bounds"])[:, None]
        own = best(assessed.scores).look_up((bounds[:-1] <= modes) & (modes < bounds[1:]), bool)
        novelty = scatter = own.op("Where", scatters, np.inf).min()
    if len(description["classes"]) == 1:
        return {"novelty": novelty}
    constant, per_margin, per_scatter = description["confidence"]["weights"]
    logit = assessed.margin * per_margin + scatter.op("Max", 1).op("Log") * per_scatter + constant
    confidence = logit.op("Sigmoid") * description["confidence"]["ceiling"]
    return {"novelty": novelty.op("Max", confidence * -2 + 2), "confidence": confidence}


def _scatters(tables: dict[str, Any], profile: Tensor) -> Tensor:
    """(batch, modes): the distance from each mode, as a share of its limit."""
    wander = tables["wander"].astype(float) * tables["wander_step"]
    scaled = ((profile - tables["origin"]) / tables["spreads"]).reshape(0, 1, -1)
    deviations = scaled - tables["centres"].astype(float) * tables["step"]
    rest = deviations - deviations @ wander.T @ wander
    return rest.squared().mean(keep=False).op("Sqrt") / tables["limits"]
