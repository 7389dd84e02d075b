"""Commands: the only home of Hydra."""
