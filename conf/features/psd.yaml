_target_: cwtloc.features.PSD
wavelet: ${wavelet}
voices: 3 # rows per octave
octaves: 4 # how far down the bank reaches; null is as far as the number of APs allows, with at least 8 rows
rows: null # instead of octaves
highest_frequency: null # radians per AP; null is MATLAB's 2.73
padding: zero # or reflect
window: 1 # APs
max_windows: 128
decibels: false
components: 16
