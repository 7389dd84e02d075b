defaults: [cnn, _self_]
depth: 11
