# Last recipe used: default
data:
  # filters set rows aside, as in {price: {min: 500, max: 90000, exclude: ['1234']}}.
  # same_listing: auto, or the columns that stay the same when a thing is listed again; [] for none.
  # keep_private: the columns from which e-mail addresses and phone numbers are not taken out.
  path: table
  target: price
  columns: {}  # number, category, tags, text, date or ignore
  currency: ""  # a sign or code, such as $ or EUR, for prices whose cells have none
  id: ""  # the column that names a row, so that a later file can replace it
  date: ""  # the column that dates each price, from which the market level is learned
  renamed: {}  # for a header that has changed, the column that it stands for
  decimal_marks: {}  # by column, where 1.234 is ambiguous: point or comma
  date_orders: {}  # by column, where 1/2/24 is ambiguous: day_first or month_first
  filters: {}
  placeholders: auto  # auto sets aside prices such as 1 that the inputs cannot explain; or keep
  same_listing: auto
  keep_private: []

split:
  # The methods group and time need their columns in `by`.
  # nudges move the two cuts of a distinct split, so that the first table got exact shares.
  method: distinct  # distinct (repeats stay together), shuffle, group or time
  by: []
  nudges: [0, 0]
  val_share: 0.2
  test_share: 0.2
  seed: 2
  twins: auto  # in a distinct split, rows with equal inputs stay together, go apart, or auto

features:
  # numbers, categories and words: auto, or a list of columns.
  # crosses: auto, or a list of pairs of columns.
  # directions: auto or free, or up, down or free by column, as in {mileage: down}.
  target_transform: log  # log or log1p
  derived: {}  # new numbers, each a reference minus a column
  numbers: auto
  categories: auto
  words: auto
  top_k: 100000  # the most levels kept of each category
  knots: 32  # the most bends in a number's curve; 0 is a straight line
  crosses: auto
  fill: median  # for missing numbers: zero, mean or median
  fill_by_group: true  # fill within the category that best tells the number, if any
  fills: {}  # exceptions by column, each with a rule and a column to group by
  missing_indicators: true
  penalties: auto  # auto (learned for each block of columns) or identity
  penalise_intercept: false  # as the course's notebook and homework do
  robust: true  # give wild prices less weight
  directions: auto
  unknowns: auto  # average over what a missing field could be, fill it, or auto

trees:
  kind: boosting  # none, forest or boosting
  max_rounds: 1200
  seed: 0

tune:
  # Each value of lambda_grid scales the penalties, and validation chooses one.
  lambda_grid: [0.5, 1, 2, 4, 16]
  tolerance: 1.0e-06  # the largest lambda within this of the best RMSE wins

final:
  learn_validation_levels: true
  range_level: 0.9  # the share of prices that a range should hold
  refit_on_newest: true  # after a time split, the shipped model learns the test rows too

evaluate:
  # segments: auto, or a list of columns by which to report test error.
  # questions: auto, or a list of lists of columns with which to ask for test prices.
  segments: auto
  questions: auto
