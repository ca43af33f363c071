from tests.support.model_server import calls


def runs(command, **arguments):
    return calls("run_command", command=command, **arguments)


def last_result(agent):
    return [each for each in agent.model.requests[-1]["messages"] if each["role"] == "tool"][-1]["content"]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".kognisant" not in path.parts}
