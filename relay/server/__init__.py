"""The relay itself: it enrols devices, publishes their DNS values, and passes on TLS that it cannot read."""
