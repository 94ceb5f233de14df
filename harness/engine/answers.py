"""Gets questions answered: from the log where an equal one was, else by the judge."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness.engine.job import Job
from harness.events import Answered
from harness.grading.requests import Question
from harness.judges.base import Judge

HUMAN = "human"


def answer_all(job: Job, judge: Judge | None, questions: Sequence[Question[Any]]) -> None:
    """Leave an answer or a refusal at each question's place."""
    alike: dict[str, list[Question[Any]]] = {}
    for question in questions:
        alike.setdefault(question.key, []).append(question)
    lasting: list[str] = []

    def answer(group: list[Question[Any]]) -> None:
        for question in group:
            if _reuse(job, judge, question):
                continue
            if judge is None:
                job.decline(question.place, f"this needs a {question.role}, and there is none (see --judge)")
            elif lasting:
                job.decline(question.place, lasting[0])
            elif not job.decline_if_exhausted(question.place):
                lasting.extend(_ask(job, judge, question))

    if judge is None or judge.parallel == 1:
        for group in alike.values():
            answer(group)
        return
    pool = ThreadPoolExecutor(judge.parallel)
    try:
        list(pool.map(answer, alike.values()))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _reuse(job: Job, judge: Judge | None, question: Question[Any]) -> bool:
    """Repeat a readable answer to an equal question. A person's answer overrules a model's."""
    found = [(row, row.as_event(Answered)) for row in job.log.find(Answered, question.key)]
    for row, answer in sorted(found, key=lambda pair: pair[1].judge != HUMAN):
        fits = judge is None or answer.judge == HUMAN or (judge.name != HUMAN and answer.model == judge.model)
        if fits and not isinstance(question.parse(answer), str):
            # A copy, so that a job's export never needs the job that first asked.
            origin = answer.reused_from or f"{row.run_id}:{row.hash}"
            job.append(answer.model_copy(update={"place": question.place, "reused_from": origin, "cost_usd": None}))
            return True
    return False


def _ask(job: Job, judge: Judge, question: Question[Any]) -> list[str]:
    """Append the judge's reply unparsed. Returns its error, if asking again is pointless."""
    reply = judge.answer(question, job.seconds_left)
    if reply.error and job.seconds_left == 0:
        job.decline_if_exhausted(question.place)
        return []
    job.append(
        Answered(
            place=question.place,
            key=question.key,
            role=question.role,
            judge=judge.name,
            model=judge.model,
            system=question.system,
            prompt=question.prompt,
            reply=reply.text,
            error=reply.error,
            usage=reply.usage,
            cost_usd=reply.cost_usd,
        )
    )
    return [reply.error] if reply.error and reply.lasting else []
