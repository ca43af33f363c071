"""The ways in which tool calls travel when a server's own fields for them cannot be used."""
