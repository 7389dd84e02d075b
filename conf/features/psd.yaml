_target_: cwtloc.features.PSD
wavelet: ${wavelet}
voices: 10 # rows per octave
rows: null # as many as the number of APs allows, and at least 8
window: 4 # APs
max_windows: 32
components: 16
