_target_: cwtloc.models.NeighbourVote
neighbours: 64
# Validation chooses from these; the first of each holds unless another is clearly better.
powers: [2, 1, 2.718]
temperatures: [0.04, 0.015]
weights: [0.5, 0, 0.25, 0.75, 1]
