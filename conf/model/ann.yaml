_target_: cwtloc.models.ANN
hidden: 2500
