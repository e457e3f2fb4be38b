"""Ways to arrange generator, judge and critics into a solve."""

from collections.abc import Callable

from upsolve.strategies.diagnose import diagnose
from upsolve.strategies.repair import repair
from upsolve.strategies.solve import Solve

# Those that `--strategy` offers, and one that only planted-bug benchmarks use.
OFFERED: dict[str, Callable[[Solve], None]] = {"repair": repair}
STRATEGIES = OFFERED | {"diagnose": diagnose}
