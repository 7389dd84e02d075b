defaults: [rssi_fft, _self_]
scaling: none
