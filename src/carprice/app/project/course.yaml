# The method of the ML Zoomcamp regression module. Keys that are not here keep their defaults.
data:
  path: data/sample_cars.csv
  target: msrp
  columns:
    make: category
    year: number
    engine_fuel_type: category
    engine_hp: number
    engine_cylinders: number
    transmission_type: category
    driven_wheels: category
    number_of_doors: category
    market_category: tags
    vehicle_size: category
    vehicle_style: category
    highway_mpg: number
    city_mpg: number
    popularity: number
  placeholders: keep
  same_listing: []
split:
  method: shuffle
features:
  target_transform: log1p
  derived: {age: {column: year, reference: 2017}}
  numbers: [engine_hp, engine_cylinders, highway_mpg, city_mpg, popularity, age]
  categories: [number_of_doors, make, engine_fuel_type, transmission_type, driven_wheels,
    vehicle_size, vehicle_style, market_category]
  words: []
  top_k: 5
  knots: 0
  crosses: []
  fill: zero
  fill_by_group: false
  missing_indicators: false
  penalties: identity
  robust: false
  directions: free
  unknowns: fill
trees:
  kind: none
tune:
  lambda_grid: [0, 1e-5, 1e-4, 1e-3, 0.1, 1, 10]
final:
  learn_validation_levels: false
