"""Simulated recordings.

python benches/simulate.py   writes data/gestures again
"""

from pathlib import Path

import numpy as np
from common import ROOT, Array

RATE = 50
GRAVITY = np.array([0, 0, 1000])


def gesture(name: str, seconds: float, random: np.random.Generator) -> Array:
    """A three-axis accelerometer in a hand, in thousandths of g. Each take has its own pace."""
    time = np.arange(int(seconds * RATE)) / RATE
    pace, size = random.uniform(0.75, 1.3), random.uniform(0.6, 1.4)
    turns = pace * time + random.random() + np.cumsum(random.normal(0, 0.004, len(time)))

    def swing(hertz: float, lag: float = 0) -> Array:
        return np.sin(2 * np.pi * (hertz * turns - lag))

    still = np.zeros(len(time))
    motion = {
        "idle": [still, still, still],
        "shake": [900 * swing(5), 250 * swing(5, 0.1), 200 * swing(10)],
        "wave": [120 * swing(1.6), 550 * swing(1.6), 150 * swing(3.2)],
        "circle": [350 * swing(1.1), 350 * swing(1.1, 0.25), 80 * swing(1.1)],
    }[name]
    tilt = np.linalg.qr(np.eye(3) + random.normal(0, 0.2, (3, 3)))[0]
    held = (size * np.array(motion).T + GRAVITY) @ (tilt * np.sign(np.diag(tilt)))
    samples: Array = (held + random.normal(0, 35, held.shape)).round().astype(int)
    return samples


def write_gestures(folder: Path, takes: int = 10, seconds: float = 5, seed: int = 1) -> Path:
    random = np.random.default_rng(seed)
    for name in ("circle", "idle", "shake", "wave"):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for take in range(takes):
            samples = gesture(name, seconds, random)
            cells = np.column_stack([np.arange(len(samples)) * 1000 // RATE, samples])
            path = folder / name / f"{take + 1:02}.csv"
            np.savetxt(path, cells, "%d", ",", header="millis,ax,ay,az", comments="")
    return folder


def drifting(rows: int, columns: int, correlation: float, random: np.random.Generator) -> Array:
    """Stationary noise of variance 1, whose neighbouring rows have this correlation."""
    noise = random.normal(size=(rows, columns))
    noise[1:] *= (1 - correlation**2) ** 0.5
    for row in range(1, rows):
        noise[row] += correlation * noise[row - 1]
    return noise


def with_events(
    rows: int, correlation: float, random: np.random.Generator, every: int = 2000, length: int = 100
) -> tuple[Array, Array]:
    """A log of three noisy sensors, two of which rise during each event, and its labels."""
    x = drifting(rows, 3, correlation, random) + random.normal(size=(rows, 3))
    y = np.arange(rows) % every >= every - length
    return x + np.outer(y, [2.5, 1.5, 0]), y


if __name__ == "__main__":
    write_gestures(ROOT / "data" / "gestures")
