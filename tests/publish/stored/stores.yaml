# Made-up data. In December 2024 East has a surprise and West opens.
data: {path: stores.csv}
model: {y: sales, x: spend, by: store, time: month}
report: {formats: []}
