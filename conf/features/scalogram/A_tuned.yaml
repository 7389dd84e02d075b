# Written by `make tuning`.
defaults: [/features/scalogram@_here_, _self_]
voices: 4
octaves: 2
padding: zero
scaling: standard
max_width: 1024
