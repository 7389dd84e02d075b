# Three convolution blocks and a dense head: 15 operations.
defaults: [cnn, _self_]
depth: 15
width: 16
