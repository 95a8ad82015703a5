# What is a square foot worth in each neighborhood of Ames, Iowa?
# Data: 2,930 home sales, 2006-2010, from De Cock (2011), Journal of Statistics Education 19(3).
title: Home prices and living area in Ames, Iowa

data:
  path: data/ames.csv

columns:
  price: {label: Sale price, unit: $}
  living_area: {label: Living area, unit: sq ft}
  neighborhood: {label: Neighborhood}
  sale: {label: Sale}

model:
  y: price
  x: living_area
  by: neighborhood  # one regression for each
  id: sale          # names a flagged row

predict:
  at:
    - {living_area: 1500}
    - {living_area: 2500}
    - {living_area: 4000}
