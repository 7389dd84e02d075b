# @package _global_
# Only the mall's walks have steps.
runs_dir: runs/tracking
study:
  question: What does following a walk gain over locating each scan alone?
  baseline: track=scan
  matcher_weights: experiments/matcher
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: matcher
      data: mall,wifine,robot,bogazici,warsaw_flat
      track: scan,live,whole_walk
