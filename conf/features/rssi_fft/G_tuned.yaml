# Written by `make tuning`.
defaults: [/features/rssi_fft@_here_, _self_]
scaling: standard
