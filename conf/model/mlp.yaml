_target_: cwtloc.models.MLP
hidden: 320
layers: 2
dropout: 0.2
plain_channels: 8
mixed_channels: 2
