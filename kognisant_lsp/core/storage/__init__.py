"""The stored files and their formats: history, drafts, trust, permits and traces."""
