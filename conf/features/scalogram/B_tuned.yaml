# Written by `make tuning`.
defaults: [/features/scalogram@_here_, _self_]
voices: 1
octaves: 3
padding: zero
scaling: standard
max_width: 1024
