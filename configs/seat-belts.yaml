# How many fewer drivers were killed or seriously injured once seat belts were compulsory, from 31 January 1983?
# Data: monthly road casualties in Great Britain, 1969-1984, from Harvey (1989).
title: Casualties since seat belts became compulsory

data:
  path: data/seatbelts.csv

columns:
  drivers: {label: Driver casualties}
  petrol_price: {label: Petrol price}
  month: {label: Month}

model:
  y: drivers
  x: petrol_price             # part of the baseline; the law did not affect it
  time: month
  season: month
  intervention: "1983-02-01"  # fit the months before; compare the rest with that baseline

predict:
  totals: true                # casualties add up over the months
