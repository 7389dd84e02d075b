defaults: [psd, _self_]
voices: 10
octaves: null
padding: reflect
window: 4
max_windows: 32
