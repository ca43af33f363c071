import pytest

from kognisant_lsp.core.storage.traces import Traces
from kognisant_lsp.core.storage.trust import TrustStore, project_key
from tests.support.stored import saved_traces


def test_trust_is_for_one_folder_however_it_is_spelt(home, state, tmp_path, notices):
    trust = TrustStore(home, notices.append)
    assert not trust.is_trusted(state.root) and not list(home.iterdir())
    (tmp_path / "link").symlink_to(state.root)
    trust.set(tmp_path / "link", True)
    assert TrustStore(home, notices.append).is_trusted(state.root) and not trust.is_trusted(state.root / "clone")
    trust.set(state.root, False)
    assert not trust.is_trusted(tmp_path / "link") and not notices


@pytest.mark.parametrize("content", ['{"projects": {"ROOT": "false"}}', '{"projects": ["ROOT"]}', '{"projects": {"RO'])
def test_a_damaged_file_grants_no_trust(home, state, notices, content):
    (home / "trust.json").write_text(content.replace("ROOT", project_key(state.root)))
    assert not TrustStore(home, notices.append).is_trusted(state.root)


def test_the_last_fifty_turns_of_each_project_are_kept(home, state, tmp_path, notices):
    traces = Traces(home, state.root, notices.append)
    assert saved_traces(traces) == [] and not list(home.iterdir())
    for n in range(53):
        traces.add({"n": n})
    assert [trace["n"] for trace in saved_traces(traces)] == list(range(52, 2, -1))
    files = sorted(home.glob("traces/*/*.json"))
    assert len(files) == 50 and not saved_traces(Traces(home, tmp_path, notices.append))
    files[-1].write_text("damaged")
    assert saved_traces(traces)[0] == {"n": 51} and files[-1].name in notices[0]
