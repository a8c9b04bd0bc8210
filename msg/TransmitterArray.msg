std_msgs/Header header      # the stamp is that of the newest bearing used
Transmitter[] transmitters  # best first
