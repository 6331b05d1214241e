"""Linear policy evaluation on large sparse MDPs.

Will the iteration converge, at which learning rates, and to what?

    import bellwether as bw

    problem = bw.Problem(bw.read_transitions("log.csv"), "kuhn:40x40")
    system = bw.assemble(problem, bw.TD(), gamma=0.99)
    print(bw.analyze(system))
    values = bw.solve(system).values()

The names are those of the C++ library.
"""

from bellwether._core import *  # noqa: F403
from bellwether._core import __version__ as __version__
