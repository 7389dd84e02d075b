_target_: cwtloc.models.MLP
hidden: 512
layers: 2
dropout: 0.1
