defaults: [cnn_paper, _self_]
depth: 27
