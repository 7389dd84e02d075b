# Written by `make tuning`.
defaults: [/model/cnn@_here_, _self_]
pool_width: false
depth: 15
dropout: 0.2
width: 16
hidden: 128
