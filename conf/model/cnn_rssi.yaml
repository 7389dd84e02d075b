# What suits the bare readings.
defaults: [cnn, _self_]
dropout: 0.5
