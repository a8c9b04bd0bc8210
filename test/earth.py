"""WGS 84 through Earth-centred coordinates, and NMEA by hand. Neither shares code with the product."""

from functools import reduce
from operator import xor

import numpy as np

A, E2 = 6_378_137.0, 6.69437999014e-3


def centred(latitude_deg, longitude_deg):
    lat, lon = np.radians([latitude_deg, longitude_deg])
    n = A / np.sqrt(1 - E2 * np.sin(lat) ** 2)
    return np.array([n * np.cos(lat) * np.cos(lon), n * np.cos(lat) * np.sin(lon), n * (1 - E2) * np.sin(lat)])


def east_north(origin, place):
    lat, lon = np.radians(origin)
    axes = [[-np.sin(lon), np.cos(lon), 0], [-np.sin(lat) * np.cos(lon), -np.sin(lat) * np.sin(lon), np.cos(lat)]]
    return axes @ (centred(*place) - centred(*origin))


def compass_deg(origin, place):
    return np.degrees(np.arctan2(*east_north(origin, place)))


def moved(origin, east_m, north_m):
    place = np.array(origin, float)
    for _ in range(3):
        missing = np.array([east_m, north_m]) - east_north(origin, place)
        place += missing[::-1] / 111_200 / [1, np.cos(np.radians(origin[0]))]
    return place[0], (place[1] + 180) % 360 - 180


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n".encode()


def _fields(time_s, place):
    def angle(value, digits, sides):
        return f"{int(abs(value)):0{digits}}{abs(value) % 1 * 60:09.6f},{sides[int(value < 0)]}"

    time = f"{int(time_s // 3600 % 24):02}{int(time_s // 60 % 60):02}{time_s % 60:05.2f}"
    return time, f"{angle(place[0], 2, 'NS')},{angle(place[1], 3, 'EW')}"


def gga(time_s, place, quality=1):
    return sentence("GNGGA,{},{},{},09,0.9,52.0,M,47.0,M,,".format(*_fields(time_s, place), quality))


def rmc(time_s, place, speed_m_s, course_deg):
    return sentence(
        "GPRMC,{},A,{},{:.2f},{:.1f},050127,,,A,V".format(*_fields(time_s, place), speed_m_s / 0.514444, course_deg)
    )


def turn_deg(angle_deg):
    return (np.asarray(angle_deg) + 180) % 360 - 180
