data:
  path: data/sample_cars.csv
  target: msrp
  columns:
    make: category
    model: category
    year: number
    engine_fuel_type: category
    engine_hp: number
    engine_cylinders: number
    transmission_type: category
    driven_wheels: category
    number_of_doors: number
    market_category: tags
    vehicle_size: category
    vehicle_style: category
    highway_mpg: number
    city_mpg: number
    popularity: number
split: {method: distinct, by: [], val_share: 0.2, test_share: 0.2, seed: 2}
features: {top_k: 100000}
trees: {kind: boosting}
tune: {lambda_grid: [0.25, 0.5, 1, 2, 4]}
final: {range_level: 0.9}
evaluate: {segments: auto}
