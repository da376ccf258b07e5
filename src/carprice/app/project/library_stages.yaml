stages:
  environment:
    desc: Link to the installed packages, so that DVC sees when they change.
    cmd: python -m carprice.app.pipeline_files
    outs:
      # In neither git nor the cache, so each clone makes its own links.
      - data/interim/installed/linked: {cache: false}

  library:
    desc: Fingerprint the installed packages, so that an upgrade reruns the stages it touched.
    cmd: python -m carprice.app.pipeline_files VERSION
    deps:
      - data/interim/installed/linked
      - data/interim/installed/carprice
      - data/interim/installed/lightgbm
      - data/interim/installed/numpy
      - data/interim/installed/scipy
    outs:
      - ${library}
