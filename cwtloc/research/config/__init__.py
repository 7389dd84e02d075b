"""From Hydra's config to the objects that fitting takes."""
