"""Having an outside agent, which speaks the Agent Client Protocol, work on the draft."""
