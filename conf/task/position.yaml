name: position
simulated_shape: rooms
