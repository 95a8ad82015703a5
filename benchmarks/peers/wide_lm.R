# lm with each row's influence, for a model of every column but g and y.  Usage: DATA.csv OUT.csv
suppressMessages(library(data.table))
args <- commandArgs(TRUE)
setDTthreads(0)
groups <- new.env()
rows <- fread(args[1])[, {
  m <- lm(y ~ ., .SD)
  i <- lm.influence(m, do.coef = FALSE)
  groups[[g]] <- as.list(summary(m)$coefficients)
  list(fitted = fitted(m), residual = resid(m), leverage = i$hat, studentized = rstudent(m, i), cooks = cooks.distance(m, i))
}, by = g]
fwrite(rows, args[2])
fwrite(rbindlist(as.list(groups), use.names = FALSE), paste0(args[2], ".groups"))
