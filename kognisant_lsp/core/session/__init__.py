"""A session's conversation, proposals, undos and transcript."""
