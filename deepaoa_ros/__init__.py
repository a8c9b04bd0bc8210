# Under colcon rosidl's empty file replaces this one, so it holds nothing else. In a checkout,
# it lets Python find the generated `msg` package in the installed copy.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)
