"""Following one device through its successive scans. docs/tracking.md explains it."""
