# Are women paid less than men of the same rank, discipline and experience?
# Data: the 2008-09 salaries of 397 professors at a US college, from Fox and Weisberg (2019).
title: Pay equity among professors

data:
  path: data/salaries.csv

columns:
  salary: {label: Salary, unit: $}
  sex: {label: Sex}
  rank: {label: Rank}
  discipline: {label: Discipline}
  years_since_phd: {label: Time since PhD, unit: years}
  years_of_service: {label: Length of service, unit: years}
  professor: {label: Professor}

model:
  y: salary
  x: sex                 # the question; text is a category
  controls: [rank, discipline, years_since_phd, years_of_service]  # held fixed
  baseline: {sex: Male}  # the level that the other is compared with
  log: salary            # the gap in percent
  id: professor

report:
  extremes: 8            # who is furthest above and below the expected pay
  show: [rank, discipline]
