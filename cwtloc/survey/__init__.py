"""Surveys: the type, file readers, public sets, the simulator and splits."""
