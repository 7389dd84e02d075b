_target_: cwtloc.features.Scalogram
wavelet: ${wavelet}
voices: 4 # rows per octave
octaves: 2 # how far down the bank reaches; null is as far as the number of APs allows, with at least 8 rows
rows: null # instead of octaves
highest_frequency: null # radians per AP; null is MATLAB's 2.73
padding: zero # or reflect
scaling: standard # or none, max, log
max_height: 24
max_width: 1024
colormap: null # such as jet
