name: point
