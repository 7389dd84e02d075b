name: room
simulated_shape: rooms
