"""`make receivers`: real walks, replayed to the server as fixed receivers would send them."""
