# Written by `make tuning`.
defaults: [/wavelet/morlet@_here_, _self_]
real: true
