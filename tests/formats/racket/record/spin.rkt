#lang racket/base
(provide spin)

;; Burns time in the function that it is written in.
(define-syntax-rule (spin ms)
  (let ([until (+ (current-inexact-milliseconds) ms)])
    (let again ()
      (when (< (current-inexact-milliseconds) until)
        (again)))))
