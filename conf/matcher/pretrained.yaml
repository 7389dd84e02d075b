_target_: cwtloc.estimators.matcher.Matcher
weights: null # those that ship; or a file, or a folder to take the first from that never saw the survey
shares: [null] # its weights in the fusion for validation to choose from; null is what the others leave
