"""One module a command. Its docstring is its help, `add_arguments` declares what it takes, and
`run` imports the library only when it is called, so that `--help` is instant.
"""
