"""What the server answers over HTTP: its routes and its page."""
