# Written by `make tuning`.
defaults: [/model/cnn@_here_, _self_]
pool_width: false
depth: 10
dropout: 0.5
width: 16
hidden: 128
