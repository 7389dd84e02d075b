"""The live server. It imports no torch, and trains by starting `cwtloc fit`."""
