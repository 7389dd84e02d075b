_target_: cwtloc.features.Scalogram
wavelet: ${wavelet}
voices: 10 # rows per octave
octaves: null # how far down the bank reaches; null is as far as the number of APs allows, with at least 8 rows
rows: null # instead of octaves
highest_frequency: null # radians per AP; null is MATLAB's 2.73
padding: reflect # or zero
scaling: max # or none, standard, log
max_height: 24
max_width: 128
colormap: null # such as jet
