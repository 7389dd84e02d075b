_target_: cwtloc.models.CNN
depth: 10 # layers in all, counting each operation
width: 8
dense_layers: 1
hidden: 128
dropout: 0.2
pool_width: true # false keeps every AP's column apart
