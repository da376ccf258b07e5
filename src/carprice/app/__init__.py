"""The command line, project set-up, the report and the service."""
