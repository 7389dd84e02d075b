# Written by `make tuning`.
defaults: [/model/cnn@_here_, _self_]
pool_width: true
depth: 10
dropout: 0.2
width: 8
hidden: 128
