# Copied as dvc.yaml to be run. Under that name here, DVC would find a second pipeline.
stages:
  clean: {cmd: python stage.py clean, deps: [cars.csv], outs: [clean.parquet]}
  split: {cmd: python stage.py split, deps: [clean.parquet], outs: [train.parquet, val.parquet, test.parquet]}
  featurize:
    cmd: python stage.py featurize
    deps: [train.parquet, val.parquet, test.parquet]
    params: [top_k]
    outs: [train.npz, val.npz, test.npz]
  tune_lambda: {cmd: python stage.py tune_lambda, deps: [train.npz, val.npz], params: [grid], outs: [val.json]}
  train_final: {cmd: python stage.py train_final, deps: [train.npz, val.npz, val.json], outs: [model.joblib]}
  evaluate_test: {cmd: python stage.py evaluate_test, deps: [model.joblib, test.npz], outs: [test.json]}
