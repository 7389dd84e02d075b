_target_: cwtloc.features.SignalViews
