vars:
  - library: src/carprice

stages:
  clean:
    cmd: python -m stages.clean
    deps:
      - ${data.path}
      - stages/clean.py
      - stages/__init__.py
      - stages/common.py
      - ${library}/base
      - ${library}/cells
      - ${library}/files
      - ${library}/data
      - ${library}/audit
    params: [data]
    outs:
      - data/interim/clean.arrow
      - data/interim/schema.json
      - reports/data_issues.json
      - reports/price_histogram.json
      - reports/log1p_price_histogram.json
      # Not under `metrics`, where its counts would push the scores off the screen.
      - metrics/data.json: {cache: false}

  split:
    cmd: python -m stages.split
    deps:
      - data/interim/clean.arrow
      - stages/split.py
      - stages/__init__.py
      - stages/common.py
      - ${library}/base
      - ${library}/cells
      - ${library}/files
      - ${library}/data
    params: [split]
    outs:
      - data/interim/train.arrow
      - data/interim/val.arrow
      - data/interim/test.arrow
      - data/interim/newest.arrow  # the test rows of a time split, and otherwise none

  featurize:
    cmd: python -m stages.featurize
    deps:
      - data/interim/train.arrow
      - data/interim/val.arrow
      - data/interim/schema.json
      - stages/featurize.py
      - stages/__init__.py
      - stages/common.py
      - ${library}/base
      - ${library}/cells
      - ${library}/files
      - ${library}/data
      - ${library}/features
      - ${library}/members
    params: [features]
    outs:
      - data/interim/plan.json
      - data/interim/trust.json  # in each training row; null unless the ridge is robust

  train_trees:
    cmd: python -m stages.train_trees
    deps:
      - data/interim/train.arrow
      - data/interim/val.arrow
      - data/interim/plan.json
      - stages/train_trees.py
      - stages/__init__.py
      - stages/common.py
      - ${library}/base
      - ${library}/cells
      - ${library}/files
      - ${library}/data
      - ${library}/features
      - ${library}/members
    params: [trees]
    outs:
      - data/interim/boosters.json
      - data/interim/tree_logs.json

  tune_lambda:
    cmd: python -m stages.tune_lambda
    deps:
      - data/interim/train.arrow
      - data/interim/val.arrow
      - data/interim/plan.json
      - data/interim/trust.json
      - data/interim/tree_logs.json
      - stages/tune_lambda.py
      - stages/__init__.py
      - stages/common.py
      - ${library}/base
      - ${library}/cells
      - ${library}/files
      - ${library}/data
      - ${library}/features
      - ${library}/members
      - ${library}/model
      - ${library}/training
      - ${library}/evaluation
    params: [tune]
    outs:
      - data/interim/choice.json
      - reports/lambda_curve.json
    metrics:
      - metrics/val.json: {cache: false}

  draft_final:
    cmd: python -m stages.draft_final
    deps:
      - data/interim/train.arrow
      - data/interim/val.arrow
      - data/interim/newest.arrow
      - data/interim/plan.json
      - data/interim/boosters.json
      - stages/draft_final.py
      - stages/__init__.py
      - stages/common.py
      - ${library}/base
      - ${library}/cells
      - ${library}/files
      - ${library}/data
      - ${library}/features
      - ${library}/members
      - ${library}/model
      - ${library}/training
    params: [final]
    outs:
      - data/interim/drafts.json

  train_final:
    cmd: python -m stages.train_final
    deps:
      - data/interim/train.arrow
      - data/interim/val.arrow
      - data/interim/newest.arrow
      - data/interim/plan.json
      - data/interim/boosters.json
      - data/interim/drafts.json
      - data/interim/choice.json
      - stages/train_final.py
      - stages/__init__.py
      - stages/common.py
      - ${library}/base
      - ${library}/cells
      - ${library}/files
      - ${library}/data
      - ${library}/features
      - ${library}/members
      - ${library}/model
      - ${library}/training
    params: [final]
    outs:
      - data/interim/scored_model.json  # null, unless the shipped model has seen the test rows
      - models/model.json
      - models/comparables.arrow

  evaluate_test:
    cmd: python -m stages.evaluate_test
    deps:
      - models/model.json
      - data/interim/scored_model.json
      - data/interim/train.arrow
      - data/interim/val.arrow
      - data/interim/test.arrow
      - metrics/data.json
      - stages/evaluate_test.py
      - stages/__init__.py
      - stages/common.py
      - ${library}/base
      - ${library}/cells
      - ${library}/files
      - ${library}/data
      - ${library}/features
      - ${library}/members
      - ${library}/model
      - ${library}/evaluation
    params: [split, evaluate]
    outs:
      - reports/predictions.json
      - reports/worst_misses.json
    metrics:
      - metrics/test.json: {cache: false}

plots:  # histogram and diagonal are in .dvc/plots, beside the page that draws them offline
  - Validation RMSE by lambda:
      template: simple
      x: log10_lambda
      y: {reports/lambda_curve.json: rmse_log}
  - Prices:
      template: histogram
      x: price
      y: {reports/price_histogram.json: rows}
  - Prices after log1p:
      template: histogram
      x: log1p_price
      y: {reports/log1p_price_histogram.json: rows}
  - Predicted against actual:
      template: diagonal
      x: log_actual
      y: {reports/predictions.json: log_predicted}
  - Residuals:
      template: scatter
      x: log_predicted
      y: {reports/predictions.json: residual}
