# Power readings from one turn of a directional antenna. They may be sparse and irregular: silence leaves a gap.

std_msgs/Header header                # the stamp is the start of the turn; the frame is the fixed mount
uint64 sequence                       # rises by one a turn
builtin_interfaces/Duration duration
FrontEnd front_end
float32[] times                       # of each reading, seconds after the stamp
float32[] azimuths                    # where the antenna pointed, radians
float32[] power_db                    # relative to full scale
float32 noise_db                      # the floor, on the same scale; NaN if unknown
