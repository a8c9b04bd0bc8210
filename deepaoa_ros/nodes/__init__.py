"""Thin rclpy wrappers, and the one description of each graph."""
