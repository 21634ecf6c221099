# Rscript agreement.R CASES.json OUT.json: each case by lme4, with its REML tables by lmerTest and emmeans.
suppressMessages({library(lmerTest); library(emmeans); library(splines); library(jsonlite)})
emm_options(lmer.df = "satterthwaite", lmerTest.limit = Inf)
arguments <- commandArgs(trailingOnly = TRUE)
columns <- function(table, names) unname(lapply(as.data.frame(table)[names], I))

optional <- function(value) tryCatch(value, error = function(e) NULL)

# glmer's own curvature takes steps of one size in any units, and can be wrong tenfold. These suit each parameter.
standard_errors <- function(model) {
  plain <- as.matrix(vcov(model, use.hessian = FALSE))
  if (isLMM(model)) return(sqrt(diag(plain)))
  entries <- getME(model, "Lambdat")
  size <- sqrt(Matrix::rowSums(getME(model, "Zt")^2) / pmax(Matrix::rowSums(getME(model, "Zt") != 0), 1))
  size <- tapply(size[rep(seq_len(ncol(entries)), diff(entries@p))], getME(model, "Lind"), mean)
  steps <- as.matrix(Matrix::bdiag(diag(0.01 / size, length(size)), 0.1 * t(chol(plain))))
  best <- c(getME(model, "theta"), fixef(model))
  deviance <- getME(model, "devfun")
  centre <- deviance(best)
  bend <- function(step) deviance(best + step) + deviance(best - step) - 2 * centre
  curvature <- diag(apply(steps, 2, bend))
  for (i in seq_along(best)) for (j in seq_len(i - 1)) {
    curvature[i, j] <- curvature[j, i] <- (bend(steps[, i] + steps[, j]) - curvature[i, i] - curvature[j, j]) / 2
  }
  tail(sqrt(diag(2 * steps %*% MASS::ginv(curvature, 1e-5) %*% t(steps))), nrow(plain))
}

answer <- function(case) {
  rows <- as.data.frame(case$table, stringsAsFactors = TRUE)
  new <- as.data.frame(case$new)
  for (name in c("a", "b")) new[[name]] <- factor(new[[name]], levels(rows[[name]]))
  given <- list(formula = as.formula(case$formula), data = rows)
  if (!is.null(case$weights)) given$weights <- as.name(case$weights)
  gaussian <- case$family == "gaussian"
  # The default tolPwrss leaves a logistic model's likelihood wrong in the third decimal.
  given$control <- if (gaussian) lmerControl("bobyqa", calc.derivs = FALSE) else
    glmerControl("bobyqa", tolPwrss = 1e-11, calc.derivs = FALSE)
  model <- if (gaussian) do.call(lme4::lmer, c(given, REML = FALSE)) else do.call(glmer, c(given, family = "binomial"))
  spread <- subset(as.data.frame(VarCorr(model)), is.na(var2))
  deviations <- ranef(model, condVar = FALSE)[["g"]]
  found <- list(
    loglik = as.numeric(logLik(model)), parameters = attr(logLik(model), "df"),
    terms = I(names(fixef(model))), estimate = I(fixef(model) + 0),
    sd = setNames(as.list(spread$sdcor), paste(spread$var1, "|", sub("\\.[0-9]+$", "", spread$grp))),
    deviations = lapply(deviations, head), scores = lapply(coef(model)[["g"]][names(deviations)], head),
    fitted = head(fitted(model)),
    predicted = optional(predict(model, new, type = "response", allow.new.levels = TRUE))
  )
  means <- function(model) emmeans(model, "a", by = case$by, nesting = NULL, data = rows[rownames(model@frame), ])
  if (!gaussian && case$of_a) found$means <- optional(summary(means(model), type = "response")$prob)
  found$se <- I(standard_errors(model))
  if (gaussian && case$small_sample) {
    reml <- optional(do.call(lmerTest::lmer, given))
    found$reml <- optional(list(criterion = REMLcrit(reml), fixed = columns(coef(summary(reml)), 1:3)))
    if (case$hierarchical) found$reml$anova <- optional(columns(anova(reml), c("F value", "DenDF")))
    if (case$of_a) optional({
      grid <- means(reml)
      found$reml$means <- columns(summary(grid), c("emmean", "SE", "df", "upper.CL"))
      differences <- summary(contrast(grid, "revpairwise"), infer = TRUE)
      found$reml$contrasts <- columns(differences, c("estimate", "SE", "df", "upper.CL", "p.value"))
    })
  }
  found
}

quietly <- function(case) {
  tryCatch(suppressWarnings(suppressMessages(answer(case))), error = function(e) list(error = conditionMessage(e)))
}
cases <- read_json(arguments[1], simplifyVector = TRUE, simplifyDataFrame = FALSE)
write_json(lapply(cases, quietly), arguments[2], auto_unbox = TRUE, digits = I(9), na = "null", null = "null")
