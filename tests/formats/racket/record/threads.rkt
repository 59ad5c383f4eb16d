#lang racket/base
(require profile "save.rkt" "spin.rkt")

(define (produce) (spin 300) 1)
(define (consume) (spin 200) 2)
(define (main)
  (for-each thread-wait (list (thread (λ () (+ 1 (produce)))) (thread (λ () (+ 1 (consume)))))))

(profile (main) #:delay 0.002 #:threads #t #:render (save "threads"))
