from kognisant_lsp.core.turn.turn import Turn


def record_episode(turn: Turn) -> None:
    return None
