_target_: cwtloc.features.WaveletChannels
wavelet: ${wavelet}
voices: 1
rows: 4
magnitude_only: false
