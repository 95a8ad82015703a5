# How fast are home sales growing in each Texas market, and what will the next six months bring?
# Data: monthly sales, January 2000 to July 2015, from the Texas A&M Real Estate Center.
title: Monthly home sales in Texas

data:
  path: data/txhousing.csv

columns:
  sales: {label: Home sales, unit: homes}
  month: {label: Month}
  city: {label: City}

model:
  y: sales
  x: month       # a date as x gives the trend
  time: month    # makes each city a time series
  by: city
  log: sales     # growth in percent, so large and small cities compare
  season: month  # summer is busier than winter

predict:
  horizon: 6
  totals: true   # sales add up, over the months and over the cities
