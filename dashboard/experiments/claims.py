"""A paper's claim, the checks that stand for it, and the verdict that follows from them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from clusterlab.dashboard.experiments.runs import Runs
from clusterlab.dashboard.wording import counted

Verdict = Literal["holds", "partly holds", "does not hold for this reconstruction", "not measured"]

MARGIN = 0.005
AHEAD = f"by {MARGIN} or more"
HOW_JUDGED = (
    "A claim holds if all its checks pass, and partly holds if at least half do. Otherwise it does not hold "
    "for this reconstruction, which is no proof against the authors' own program. Checks compare means over "
    "the seeds and are not significance tests."
)


@dataclass(frozen=True)
class Check:
    case: str
    passed: bool | None  # None: the runs behind it are missing
    measured: str

    def marked(self, good: str, bad: str) -> str:
        return "not measured" if self.passed is None else f"{good if self.passed else bad} {self.measured}"


@dataclass(frozen=True)
class Claim:
    says: str  # only what the paper's prose says
    rule: str  # when a check passes
    checks: Callable[[Runs], list[Check]]  # from the runs of one form


def verdict_of(checks: Sequence[Check]) -> Verdict:
    passed = [check.passed for check in checks]
    if not passed or None in passed:
        return "not measured"
    if all(passed):
        return "holds"
    return (
        "partly holds" if 2 * passed.count(True) >= len(passed) else "does not hold for this reconstruction"
    )


def tally(checks: Sequence[Check]) -> str:
    return f"{sum(bool(check.passed) for check in checks)} of {counted(len(checks), 'check')} passed"


def check(case: str, passed: bool, measured: str, *resting_on: float) -> Check:
    """A check, which is void if a number that it rests on is NaN."""
    return Check(case, None if any(map(math.isnan, resting_on)) else passed, measured)


def ahead(case: str, ours: float, theirs: float, rival: str = "") -> Check:
    lead = round(ours - theirs, 9)
    remarks = ", ".join(filter(None, [rival, "a tie" * (abs(lead) < MARGIN)]))
    measured = f"{ours:.3f} against {theirs:.3f}" + f" ({remarks})" * bool(remarks)
    return check(case, lead >= MARGIN, measured, lead)


def leads(case: str, runs: Runs, figure: str, method: str, *rivals: str) -> Check:
    """Whether the method's mean is ahead of every rival's. Of several rivals, the best is named."""
    ours = runs.where(method=method).mean(figure)
    theirs = {rival: runs.where(method=rival).mean(figure) for rival in rivals}
    best = max(theirs, key=lambda rival: (math.isnan(theirs[rival]), theirs[rival]))  # a missing one voids it
    return ahead(case, ours, theirs[best], best if len(rivals) > 1 else "")


def leads_on(tables: Sequence[str], figure: str, method: str, *rivals: str) -> Callable[[Runs], list[Check]]:
    """One check for each table, from the runs that vary no setting."""
    return lambda runs: [
        leads(table, runs.where(table=table, setting=""), figure, method, *rivals) for table in tables
    ]


def finds_k(case: str, runs: Runs, wanted: Sequence[int]) -> Check:
    """Whether more than half of the runs ended with one of the wanted numbers of clusters."""
    found = runs.values("Clusters")
    right, mean = sum(k in wanted for k in found), runs.mean("Clusters")
    return check(
        f"{case}: K = {' or '.join(map(str, wanted))}",
        2 * right > len(found),
        f"{right} of {counted(len(found), 'run')} (mean K {mean:.1f})",
        mean,
    )
