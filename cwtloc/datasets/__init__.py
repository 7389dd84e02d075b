"""Public surveys, simulated ones, and hard cases made from them."""
