# Written by `make tuning`.
defaults: [/features/psd@_here_, _self_]
voices: 3
octaves: 4
padding: zero
window: 1
decibels: false
max_windows: 128
