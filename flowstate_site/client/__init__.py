"""What runs in each app's window: the shim, the hook, and their link to the service or a team."""
