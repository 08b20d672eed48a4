"""Which daemon may publish under a name, when two have been given the same one.

Each says hello when it connects. One that hears a hello of lower rank answers with its own; one that hears a higher
rank stands by until the name's status says offline.
"""

import math
import re
from enum import IntEnum

FIRST_WAIT = 0.3  # seconds for a holder to answer a newcomer
TAKEOVER_WAIT = 5.0  # seconds for a holder that went offline to come back


class Rank(IntEnum):
    WAITING = 0
    TOOK_OVER = 1
    CAME_FIRST = 2


class Claim:
    def __init__(self, run: str) -> None:
        self._run = run
        self._rank = Rank.WAITING
        self._has_yielded = False
        self.settles_at = math.inf  # when silence will mean that the name is ours

    @property
    def is_held(self) -> bool:
        return self._rank > Rank.WAITING

    @property
    def is_standing_by(self) -> bool:
        return self._has_yielded and not self.is_held

    @property
    def hello(self) -> str:
        return f"{self._rank:d} {self._run}"

    def ask(self, now: float) -> None:
        """Start the wait that follows a hello."""
        if not self.is_held:
            self.settles_at = now + (TAKEOVER_WAIT if self._has_yielded else FIRST_WAIT)

    def hear(self, hello: str) -> bool:
        """Take in a hello. True if it needs an answer."""
        if not re.fullmatch(r"\d \w+", hello) or hello[2:] == self._run:
            return False
        if hello < self.hello:
            return True
        self._rank, self._has_yielded, self.settles_at = Rank.WAITING, True, math.inf
        return False

    def settle(self, now: float) -> bool:
        """True at the moment that the name becomes ours."""
        if now < self.settles_at:
            return False
        self._rank, self.settles_at = Rank.TOOK_OVER if self._has_yielded else Rank.CAME_FIRST, math.inf
        return True
