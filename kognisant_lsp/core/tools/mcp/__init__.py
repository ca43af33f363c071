"""The tools of the user's MCP servers. Only `connection` and the two transports import the SDK."""
