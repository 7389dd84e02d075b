_target_: cwtloc.estimators.matcher.Matcher
# null is those that ship; or a file, or a folder to take the first from that never saw the survey.
weights: ${oc.select:study.matcher_weights,null}
shares: [null] # its weights in the fusion for validation to choose from; null is what the others leave
