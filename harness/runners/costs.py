"""A trial's cost: from prices that are recorded with it, or where there are none, the runner's own figure."""

from collections.abc import Mapping

from harness.effects.prices import Prices
from harness.events import ModelCalled, RunFinished, Usage
from harness.grading.trial import Trial
from harness.runs import Run


def priced(ending: RunFinished, run: Run, totals: Mapping[str, Usage], prices: Prices) -> RunFinished:
    """Prices have tiers by request, so each request that the run shows is priced alone, then the rest of the totals."""
    calls = [(call.model, call.usage) for call in run.all(ModelCalled)]
    shown = list(calls)
    for model, total in totals.items():
        calls.append((model, _less(total, [usage for name, usage in shown if name == model])))
    if not totals and ending.usage:
        calls.append((Trial(run).model, _less(ending.usage, [usage for _, usage in shown])))
    cost = prices.cost(calls)
    return ending if cost.usd is None else ending.model_copy(update={"cost_usd": cost.usd, "prices": cost.prices})


def _less(total: Usage, parts: list[Usage]) -> Usage:
    known = sum(parts, Usage())
    return Usage(**{name: max(0, (count or 0) - (getattr(known, name) or 0)) for name, count in total})
