"""Chooses a grid and a beta for MountainCar, by the returns of held-out episodes.

python choose_grid.py [EPISODES]
"""

import math
import random
import sys

import pandas as pd

import bellwether as bw


def drive(episodes: int) -> pd.DataFrame:
    """A log of a car that mostly pushes along its velocity, with a time limit of 200 steps."""
    draw = random.Random(0)
    rows = []
    for episode in range(episodes):
        x, v = draw.uniform(-0.6, -0.4), 0.0
        for step in range(1, 201):
            push = draw.choice([-1, 0, 1]) if draw.random() < 0.2 else math.copysign(1, v)
            next_v = min(max(v + 0.001 * push - 0.0025 * math.cos(3 * x), -0.07), 0.07)
            next_x = max(x + next_v, -1.2)
            next_v = 0.0 if next_x == -1.2 else next_v
            rows.append((episode, x, v, -1, next_x, next_v, next_x >= 0.5, step == 200))
            if next_x >= 0.5:
                break
            x, v = next_x, next_v
    columns = ["episode", "x", "v", "reward", "next_x", "next_v", "terminated", "truncated"]
    return pd.DataFrame(rows, columns=columns)


log = drive(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
problem = bw.Problem(log, "kuhn:5")
grids = [f"kuhn:{side}" for side in (5, 10, 20, 30, 60)]
comparison = bw.compare(problem, grids, gamma=0.99, betas=[0, 0.25, 0.5, 1])
print(comparison)

best = comparison.best
assert best.beta is not None
system = bw.assemble(problem.with_features(best.features), bw.H2(best.beta), gamma=0.99)
print(bw.analyze(system))
solution = bw.solve(system)

# The coarsest grid cannot follow the value function, and the noise biases residual gradient.
assert solution.status == "converged"
assert not comparison.standings[0].as_good and best.beta < 1
# The value of the episodes' starts is their mean discounted return.
returns = -(1 - 0.99 ** log.groupby("episode").size()) / (1 - 0.99)
starts = log.drop_duplicates("episode").index
assert abs(solution.values()[starts].mean() - returns.mean()) < 2
