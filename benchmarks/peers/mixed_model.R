# For each CSV in a folder: lme4's random intercepts and slopes, fitted to the known rows, predict the others.
suppressMessages(library(lme4))

predicted <- function(file) {
  rows <- read.csv(file)
  known <- rows$known == "true"
  x <- grep("^x", names(rows), value = TRUE)
  rows[x] <- scale(rows[x])
  terms <- paste(x, collapse = " + ")
  formula <- as.formula(sprintf("y ~ %s + (%s | g)", terms, terms))
  fit <- suppressMessages(suppressWarnings(lmer(formula, rows[known, ], control = lmerControl(calc.derivs = FALSE))))
  cbind(rows[!known, c("case", "draw", "g", "place")], lme4 = predict(fit, rows[!known, ]))
}

files <- list.files(commandArgs(TRUE)[1], full.names = TRUE)
write.csv(do.call(rbind, lapply(files, predicted)), stdout(), row.names = FALSE)
