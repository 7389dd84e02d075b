_target_: cwtloc.models.ResNet18
