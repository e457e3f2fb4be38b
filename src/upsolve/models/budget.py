"""A spending cap that holds when calls overlap."""

import contextlib
import threading
from collections.abc import Iterator

from upsolve.errors import BudgetError


class Budget:
    def __init__(self, cap: float | None, spent: float = 0.0) -> None:
        self.cap = cap
        self.spent = spent
        self._held: list[float] = []
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def reserve(self, most: float) -> Iterator[None]:
        """Hold the most that a call can cost. Calls in flight may cost less, so wait for them first."""
        with self._changed:
            self.refresh()
            while self.cap is not None and self.spent + sum(self._held) + most > self.cap:
                if not self._held:
                    raise self.refusal(most)
                self._changed.wait()
            self._held.append(most)
        try:
            yield
        finally:
            with self._changed:
                self._held.remove(most)
                self._changed.notify_all()

    def charge(self, cost: float) -> None:
        with self._changed:
            self.spent += cost

    def refresh(self) -> None:
        """For budgets that others spend from too."""

    def refusal(self, most: float) -> BudgetError:
        return BudgetError(
            f"stopped at the spending cap of ${self.cap:g}: ${self.spent:.4f} is spent and the "
            f"next call could cost ${most:.4f}; resume with --max-cost DOLLARS to go on"
        )
