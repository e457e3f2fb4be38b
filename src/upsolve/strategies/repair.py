"""The main loop: propose, judge, diagnose, and propose again."""

from dataclasses import replace

from upsolve.prompts.history import History
from upsolve.strategies.solve import Solve


def repair(solve: Solve) -> None:
    history: History = ()
    for round in range(solve.rounds + 1):
        code = solve.propose(history, round)
        turn = solve.submit(code, round)
        if turn.feedback.status == "AC" or round == solve.rounds:
            return
        advice = solve.advise((*history, turn), round)
        history += (replace(turn, advice=advice),)
