"""A constant-velocity Kalman filter for an object's centre."""

from edgetrack.geometry import Point

# In object sizes, so that near and far objects behave alike.
ACCELERATION_NOISE = 0.6  # sizes / s^1.5
FIRST_SPEED_SD = 3.0  # sizes / s
FIRST_POSITION_SD = 0.1  # sizes


class KalmanFilter:
    """Both axes get the same noise at the same times, so one 2x2 covariance serves them."""

    def __init__(self, centre: Point, size: float) -> None:
        self.x, self.y = centre
        self.vx = self.vy = 0.0
        self._position_var = (FIRST_POSITION_SD * size) ** 2
        self._speed_var = (FIRST_SPEED_SD * size) ** 2
        self._covariance = 0.0

    @property
    def position_var(self) -> float:
        return self._position_var

    def predict(self, seconds: float, size: float) -> None:
        noise = (ACCELERATION_NOISE * size) ** 2
        self.x += self.vx * seconds
        self.y += self.vy * seconds
        self._position_var += seconds * (2 * self._covariance + seconds * (self._speed_var + noise * seconds / 3))
        self._covariance += seconds * (self._speed_var + noise * seconds / 2)
        self._speed_var += noise * seconds

    def correct(self, centre: Point, error_sd: float) -> None:
        total_var = self._position_var + error_sd**2
        position_gain, speed_gain = self._position_var / total_var, self._covariance / total_var
        dx, dy = centre[0] - self.x, centre[1] - self.y
        self.x += position_gain * dx
        self.y += position_gain * dy
        self.vx += speed_gain * dx
        self.vy += speed_gain * dy
        self._speed_var -= speed_gain * self._covariance
        self._covariance *= 1 - position_gain
        self._position_var *= 1 - position_gain
