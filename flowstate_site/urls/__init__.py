"""One URLconf for each listener. Pages and the admin exist only where they are listed."""
