# Written by `make tuning`.
defaults: [/wavelet/morse@_here_, _self_]
beta: 0.5
gamma: 1
