defaults: [cnn_paper, _self_]
width: 8
