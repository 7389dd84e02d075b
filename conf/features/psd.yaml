_target_: cwtloc.features.PSD
wavelet: ${wavelet}
voices: 10 # rows per octave
octaves: null # how far down the bank reaches; null is as far as the number of APs allows, with at least 8 rows
rows: null # instead of octaves
highest_frequency: null # radians per AP; null is MATLAB's 2.73
padding: reflect # or zero
window: 4 # APs
max_windows: 32
decibels: false
components: 16
