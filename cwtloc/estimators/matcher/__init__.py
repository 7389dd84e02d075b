"""The matcher: an estimator that was trained once on other buildings, and learns a new one by counting."""

from cwtloc.estimators.matcher.estimator import Matcher

__all__ = ["Matcher"]
