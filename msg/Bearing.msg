# The direction of one transmitter, estimated or true.

float64 azimuth          # radians in the header's frame: 0 along +x, counter-clockwise, -pi to pi
float64 variance         # radians squared
bool mirror_ambiguous    # pi - azimuth is just as likely, as with a line array
float32 snr_db           # at each element, in the channel; NaN if unknown
float32 range            # metres; NaN if unknown
string id                # the beacon or track; empty if unknown
