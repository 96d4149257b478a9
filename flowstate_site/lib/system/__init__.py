"""What differs between Windows, macOS and Linux: places, shells and schedulers."""
