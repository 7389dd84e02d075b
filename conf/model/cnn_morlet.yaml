# What suits Morlet's scalogram.
defaults: [cnn, _self_]
width: 16
pool_width: false
