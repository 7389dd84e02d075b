_target_: cwtloc.datasets.public.uci
