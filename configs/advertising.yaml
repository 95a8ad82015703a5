# The smallest useful config: four made-up rows that give sales = 8 + 0.88 x spend.
title: Sales and advertising

data:
  path: data/advertising.csv

columns:
  sales: {label: Sales, unit: $}
  ad_spend: {label: Advertising spend, unit: $}

model:
  y: sales
  x: ad_spend

predict:
  at:
    - {ad_spend: 320}  # within the data
    - {ad_spend: 400}  # beyond it
