"""The small process between the server and a shell command. It imports nothing else of the product, to start fast."""
