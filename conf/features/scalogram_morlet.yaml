# The bank that suits Morlet.
defaults: [scalogram, _self_]
voices: 2
octaves: 3
