# Any scikit-learn classifier or regressor. Add its settings beside it, as +model.C=10.
_target_: sklearn.svm.SVC
