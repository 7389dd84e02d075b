# MATLAB's bank, and an image that is scaled as a plot is.
defaults: [scalogram, _self_]
voices: 10
octaves: null
padding: reflect
scaling: max
max_width: 128
