"""OAuth 2.1 for the apps that come through the public address, on django-oauth-toolkit."""
