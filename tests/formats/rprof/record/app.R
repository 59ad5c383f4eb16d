grow <- function(n) {
  kept <- c()
  for (i in seq_len(n)) kept <- c(kept, i)
  kept
}
shuffle <- function(n) sort(runif(n))
main <- function() {
  grow(6000)
  shuffle(300000)
}
invisible(compiler::enableJIT(0))
Rprof("plain.out", interval = 0.01)
invisible(main())
Rprof("lines.out", interval = 0.01, memory.profiling = TRUE, gc.profiling = TRUE, line.profiling = TRUE)
invisible(main())
Rprof(NULL)
