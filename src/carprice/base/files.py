"""The stages of version 0.1.0 import this first, and `dvc repro -s` reaches them unchecked."""

raise SystemExit("error: these stages are from carprice 0.1.0; run `carprice upgrade`")
