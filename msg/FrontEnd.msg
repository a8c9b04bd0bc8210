# The antennas, radio and channel filter behind a measurement. A number that isn't known is NaN.

string source                            # the kind of input, such as "sim" or "file"
float64 frequency                        # centre of the channel, Hz
float64 bandwidth                        # width of the channel, Hz
float64 sample_rate                      # of the channel after filtering, samples a second
float64 tuner_frequency                  # centre of the band that the radio took in, Hz
float64 tuner_sample_rate                # of that band, samples a second
float64 gain_db                          # of the tuners
geometry_msgs/Point[] element_positions  # one for each element, in channel order; metres, x ahead, y left
