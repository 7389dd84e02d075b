_target_: cwtloc.features.PaddedScalogram
dummies: 9
wavelet: ${wavelet}
voices: 10 # rows per octave
rows: null # as many as the number of APs allows, and at least 8
max_height: 24
max_width: 128
colormap: null # such as jet
