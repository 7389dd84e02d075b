"""Steps, from a phone's accelerometer and rotation vector."""

import numpy as np

RATE_HZ = 50
FASTEST_HZ = 2.2  # of walking; what is faster is filtered out
LEAST_BOUNCE = 1.5  # m/s², from a step's trough to its peak
SHORTEST_STEP_S = 0.38
BOUNCE_POWER = 0.4  # a step is as long as its bounce to this power
LONGEST_LOG_S = 86_400
MOST_FORCE, MOST_ROTATION = 50, 1.01  # m/s², and a unit quaternion's length: more is a damaged line


def walked(times_s: np.ndarray, acceleration: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """(times,) where the steps so far have led, as east + i·north, in a unit that a survey's walks tell.

    The phone is taken to be held in front of the walker, flat or upright. NaN where the sensors say nothing.

    Args:
        acceleration, rotation: (samples, 4) each the time in seconds, then x, y and z as Android gives them.
    """
    from scipy import signal

    acceleration, rotation = _sound(acceleration, MOST_FORCE), _sound(rotation, MOST_ROTATION)
    if min(len(acceleration), len(rotation)) < 10 or np.ptp(acceleration[:, 0]) <= 1:
        return np.full(len(times_s), np.nan, complex)
    clock = np.arange(acceleration[0, 0], acceleration[-1, 0], 1 / RATE_HZ)
    force = np.interp(clock, acceleration[:, 0], np.linalg.norm(acceleration[:, 1:], axis=1))
    force = signal.sosfiltfilt(signal.butter(2, FASTEST_HZ, fs=RATE_HZ, output="sos"), force)
    peaks, found = signal.find_peaks(force, prominence=LEAST_BOUNCE, distance=SHORTEST_STEP_S * RATE_HZ, wlen=RATE_HZ)
    ahead = np.interp(clock, rotation[:, 0], _ahead(*rotation[:, 1:].T))
    headings = np.angle(np.convolve(ahead, np.ones(RATE_HZ // 2), "same")[peaks])  # over one step's sway
    path = np.r_[0, np.cumsum(np.exp(1j * headings) * found["prominences"] ** BOUNCE_POWER)]
    covered = (times_s > max(clock[0], rotation[0, 0]) - 1) & (times_s < min(clock[-1], rotation[-1, 0]) + 1)
    return np.where(covered, path[clock[peaks].searchsorted(times_s)], np.nan)


def _sound(samples: np.ndarray, longest: float) -> np.ndarray:
    """In the order of their times, without those that no sensor gives."""
    samples = samples[np.isfinite(samples).all(axis=1)]
    if len(samples):
        in_time = np.abs(samples[:, 0] - np.median(samples[:, 0])) < LONGEST_LOG_S / 2
        samples = samples[in_time & (np.linalg.norm(samples[:, 1:], axis=1) <= longest)]
    return samples[samples[:, 0].argsort()]


def _ahead(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Where the phone's top points, or its back if it is upright, from the vector part of a unit quaternion."""
    w = np.sqrt((1 - x * x - y * y - z * z).clip(min=0))
    top, screen = 2 * (x * y - z * w) + 1j * (1 - 2 * (x * x + z * z)), 2 * (x * z + y * w) + 2j * (y * z - x * w)
    return top - 2 * (y * z + x * w) * screen
