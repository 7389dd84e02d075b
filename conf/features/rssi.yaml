_target_: cwtloc.features.RawSignal
scaling: none # or max, standard, log
