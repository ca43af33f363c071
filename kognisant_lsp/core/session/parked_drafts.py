"""Drafts that were made on another git branch than the one that is checked out."""

import asyncio

from kognisant_lsp.core.base.host import user_agrees
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.workspace.branch import current_branch
from kognisant_lsp.core.workspace.review import Review


def is_parked(services: Services, review: Review) -> bool:
    """Tell whether another branch is checked out. It blocks on the disk."""
    return bool(review.branch) and current_branch(services.folders.first) not in (None, review.branch)


async def may_change_here(services: Services, review: Review, verb: str) -> bool:
    """Ask the user before a parked draft changes this branch's files."""
    if not await asyncio.to_thread(is_parked, services, review):
        return True
    detail = f"These changes were made on the branch {review.branch}, and another is checked out now."
    return await user_agrees(services.host, f"{verb} on this branch?", detail)
