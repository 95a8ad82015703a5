# Two y, which make format 2.
data: {path: stores.csv}
model: {y: [sales, spend], x: month, by: store, time: month}
report: {formats: []}
