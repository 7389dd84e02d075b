"""Pretraining the matcher: made-up jobs from real and simulated sites, and the training on them."""
