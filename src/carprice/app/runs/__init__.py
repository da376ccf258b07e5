"""A run of the pipeline, read back from the workspace, a commit or an experiment."""
