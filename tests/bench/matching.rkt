#lang racket/base
;; Profiles the program in each directory given, and writes report.txt there.
(require profile/analyzer profile/render-text profile/sampler)

(define files '("util.rkt" "core/main.rkt" "core/rewrite-rules.rkt" "search.rkt" "main.rkt"))
(define run-ms 600)

(define (functions-of directory)
  (for*/list ([(file index) (in-parallel files (in-naturals))]
              [function (dynamic-require (build-path directory file)
                                         (string->symbol (format "all-of-~a" index)))])
    function))

(for ([directory (current-command-line-arguments)])
  (define functions (functions-of directory))
  (define sampler (create-sampler (current-thread) 0.0005))
  (define end (+ (current-process-milliseconds) run-ms))
  (let again ()
    (for ([function (in-list functions)])
      (function))
    (when (< (current-process-milliseconds) end)
      (again)))
  (sampler 'stop)
  (with-output-to-file (build-path directory "report.txt") #:exists 'truncate
    (lambda () (render (analyze-samples (sampler 'get-snapshots))))))
