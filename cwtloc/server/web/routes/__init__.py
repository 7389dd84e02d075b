"""What the server answers. The routes below /app serve the page, and change with it."""
