# @package _global_
# CNN on the Morse scalogram, with noise. It is conf/config.yaml as that stands.
