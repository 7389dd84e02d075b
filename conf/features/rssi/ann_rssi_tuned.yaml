# Written by `make tuning`.
defaults: [/features/rssi@_here_, _self_]
scaling: none
