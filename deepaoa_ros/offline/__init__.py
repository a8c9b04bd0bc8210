"""Work on recordings, through the stages that the live nodes run."""

from deepaoa_ros.offline.estimation import estimate

__all__ = ["estimate"]
