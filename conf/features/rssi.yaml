_target_: cwtloc.features.RawSignal
