"""Code that runs in the user's own Python, of any version from 3.7, when a command starts it on a copy."""
