"""One car's answer for people, as the terminal, the service's page and a quote show it."""
