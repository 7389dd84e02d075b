# Table 3 read literally: 15 fully connected layers after the convolutions.
defaults: [cnn, _self_]
dense_layers: 15
