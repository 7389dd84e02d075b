# What suits a spectrum.
defaults: [cnn, _self_]
width: 16
dropout: 0.5
pool_width: false
