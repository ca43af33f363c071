from kognisant_lsp.core.permissions.pipeline_files import approve_present_files
from kognisant_lsp.core.storage.files import ProjectState
from kognisant_lsp.core.storage.permits import Permits


def approve_pipelines(home, project):
    """As if the user had said yes to each file as it is now."""
    approve_present_files(ProjectState(project), Permits(home, project, print), print)
