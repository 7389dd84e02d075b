_target_: cwtloc.baselines.NeighbourVote
neighbours: 64
evenness: 0.4
# Validation chooses from these; the first of each holds unless another is clearly better.
powers: [2, 1, 2.718]
temperatures: [0.09, 0.03]
weights: [0.4, 0, 0.7, 1]
