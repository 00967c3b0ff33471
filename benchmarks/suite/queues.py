"""A backlog of distinct tickets and an instant server, against other queues.

The rivals' rates are steady, so each does only as many tickets as take it a few seconds. Celery has one task per
ticket; which of its pools is faster depends on the disk, so both run and the faster is the one to beat.
"""

from statistics import median

from benchmarks.harness.figures import ROUNDS, judge, note, ratios, show
from benchmarks.harness.pace import BACKLOG, time_distinct_backlog
from benchmarks.rivals import race

RIVALS = {
    "Celery, solo pool": (race.CELERY, 2500),
    "Celery, thread pool": (race.CELERY_THREADS, 2500),
    "pgqueuer": (race.PGQUEUER, 5000),
    "pgqueuer, its own limit": (race.PGQUEUER_WITH_LIMIT, 800),
    "procrastinate": (race.PROCRASTINATE, 1500),
    "bare httpx loop": (race.BARE_LOOP, 8000),
}


def run(lab):
    note(f"Backscore: {lab.size(BACKLOG):,} tickets")
    for name, (rival, cases) in RIVALS.items():
        note(f"{name}: {lab.size(cases, least=100):,} tickets; {rival}")
        race.check_limit(lab, rival)
    paces, memory = {name: [] for name in ("Backscore", *RIVALS)}, []
    for _ in ROUNDS:
        pace, peak_mb = time_distinct_backlog(lab)
        paces["Backscore"].append(pace)
        memory.append(peak_mb)
        for name, (rival, cases) in RIVALS.items():
            paces[name].append(race.time_rival(lab, rival, lab.size(cases, least=100)))

    rates = {name: [pace.rate for pace in rounds] for name, rounds in paces.items()}
    costs = {name: [pace.cpu_ms for pace in rounds] for name, rounds in paces.items()}
    for name in paces:
        show(f"{name}: rate", rates[name], "cases/s")
        show(f"{name}: CPU a case", costs[name], "ms")
    celery = max((name for name in RIVALS if name.startswith("Celery")), key=lambda name: median(rates[name]))
    for name in RIVALS:
        comparison = f"Backscore's rate over that of {name}", ratios(rates["Backscore"], rates[name]), "x"
        if target := {celery: 5, "pgqueuer": 4}.get(name):
            judge(*comparison, at_least=target)
        else:
            show(*comparison)
    judge("Backscore's CPU a case over Celery's", ratios(costs["Backscore"], costs[celery]), "x", at_most=0.25)
    judge("Peak memory of a scoring process", max(memory), "MB", at_most=150)
