from kognisant_lsp.core.memory.permits import Permits
from kognisant_lsp.core.memory.store import ProjectState
from kognisant_lsp.core.permissions.pipeline_files import approve_present_files


def approve_pipelines(home, project):
    """As if the user had said yes to each file as it is now."""
    approve_present_files(ProjectState(project), Permits(home, project, print), print)
