_target_: cwtloc.models.CNN
depth: 15 # layers in all, counting each operation
width: 16
dense_layers: 1
hidden: 128
dropout: 0.2
pool_width: true # false keeps every AP's column apart
