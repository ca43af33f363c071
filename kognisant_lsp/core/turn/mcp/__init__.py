"""A turn's use of MCP servers."""
