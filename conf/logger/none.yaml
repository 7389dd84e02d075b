# No curves. The run's folder still has its scores.
