# How many fewer drivers were killed or seriously injured once seat belts were compulsory, from 31 January 1983?
# Data: monthly road casualties in Great Britain, 1969-1984, from Harvey (1989).
title: Driver casualties and the seat-belt law in Great Britain

data:
  path: data/seatbelts.csv

columns:
  drivers: {label: Driver casualties, unit: drivers}
  petrol_price: {label: Petrol price}
  distance: {label: Distance driven}
  month: {label: Month}

model:
  y: drivers
  x: [distance, petrol_price]  # what casualties went with before the law
  time: month
  season: month
  intervention: 1983-02-01     # fit the months before; compare the rest with that baseline
