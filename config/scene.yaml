# A scene for `deepaoa simulate --scene` or `source:=sim input:=`. Any key may be left out.

transmitters:
  - azimuth_deg: 30          # 0 is ahead, positive to the left
    signal: lora             # lora, fm, carrier or noise
    spreading_factor: 9      # 7 to 12
    bandwidth_hz: 125e3
    snr_db: 15               # at each element, against the noise in 125 kHz
    start_s: 0.5
    burst_s: 0.4             # without this and the period, it never stops
    period_s: 1.0
    turn_deg_s: -2           # a steady walk around the array
    swing_deg: 0             # a walk to and fro, this far each side,
    swing_period_s: 60       # and back in this time
    reflections:             # coherent echoes, relative to the direct path
      - {azimuth_deg: -70, gain_db: -18, phase_deg: 120}

  - azimuth_deg: -40         # a strong neighbour in another channel
    signal: fm
    bandwidth_hz: 25e3
    offset_hz: 300e3         # from the frequency
    snr_db: 35

receiver:
  sample_rate_hz: 2.048e6
  tuning_offset_hz: 0        # of the band's centre, from the frequency
  noise_dbfs: -33            # across the band; raise it, or an SNR, and integer samples clip
  noise_spread_db: 1         # each channel's noise is within this of the mean
  noise_correlation: 0.15    # between the most alike pair of channels
  dc_dbfs: -30               # the spike at the band's centre
  gain_error_db: 0.2         # standard deviations over the elements
  phase_error_deg: 1.5
  coupling: 0.02             # share of an element's voltage that reaches its neighbour
  gains_db: [0, 0, 0, 0]     # of each channel, on signal and noise alike
