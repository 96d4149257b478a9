"""This computer as a relay's device: its enrolment, its certificate, its tunnel, and the watch on the logs."""
