# Copies are made before the split, so a scan can be tested on its twin. It flatters.
defaults: [auto, _self_]
name: leaky
