# @package _global_
# The matcher, alone and with a network, on the larger public test sets, with matcher weights that never saw the site.
runs_dir: runs/accuracy
study:
  matcher_weights: experiments/matcher
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: recommended,matcher
      data: uji,wifine,library,library_later,tampere,robot,dsi,mall,uci
      seed: 0,1,2
      export: true
