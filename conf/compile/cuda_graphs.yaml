# Arguments of torch.compile. On a GPU, each training step is then replayed as one CUDA graph. It slows a CPU.
mode: reduce-overhead
