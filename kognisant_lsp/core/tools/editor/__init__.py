"""Tools that ask the editor what its other language servers know."""
