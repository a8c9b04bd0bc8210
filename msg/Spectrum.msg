# Power against azimuth, for display.

std_msgs/Header header
float64 frequency          # centre of the channel, Hz
float64 azimuth_min        # of the first value, radians
float64 azimuth_increment  # radians
float32[] power_db         # relative to the peak
