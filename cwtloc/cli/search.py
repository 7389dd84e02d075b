"""What a search prints."""

import shlex

from cwtloc.research.launch import Command
from cwtloc.research.search import Search, overrides_of


def search(command: Command) -> None:
    searching = Search(command)
    total, done = searching.plan.trials, len(searching.done)
    print(f"Searching {', '.join(searching.space)}. Trials finished earlier: {done} of {total}.", flush=True)
    for number, trial in enumerate(searching.trials(), done + 1):
        print(f"Trial {number}: val_error {trial.value:.4f}  {' '.join(overrides_of(trial.params))}", flush=True)
    best = searching.study.best_trial
    print(f"\nThe lowest val_error is {best.value:.4f}, against {searching.done[0].value:.4f} in the first trial:")
    print(f"  {shlex.join(overrides_of(best.params))}")
    print("The best of many trials is flattered by chance, so confirm it with other seeds.")
    print(f"All trials: {searching.folder / 'trials.csv'}")
