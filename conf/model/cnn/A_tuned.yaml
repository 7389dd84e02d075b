defaults: [/model/cnn@_here_]
