# As the paper's Table 3 words it: 15 fully connected layers after the convolutions.
defaults: [cnn_paper, _self_]
dense_layers: 15
