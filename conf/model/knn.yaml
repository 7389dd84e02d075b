_target_: cwtloc.baselines.NearestNeighbours
metric: euclidean # or sorensen, or a list to choose from
# Validation chooses from these.
neighbours: [1, 3, 5, 9, 13, 21, 41]
powers: [1, 2, 4]
