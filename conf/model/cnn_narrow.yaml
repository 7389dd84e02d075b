defaults: [cnn, _self_]
width: 8
