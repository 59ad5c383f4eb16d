#lang racket/base
(require profile "save.rkt" "spin.rkt")

(define (leaf) (spin 4) 1)
(define (fib n) (if (< n 2) (+ 0 (leaf)) (+ (fib (- n 1)) (fib (- n 2)))))
(define (ping n) (spin 3) (if (zero? n) (+ 1 (leaf)) (+ 1 (pong (- n 1)))))
(define (pong n) (spin 2) (+ (leaf) (ping n)))
(set! leaf leaf) ; keeps it from being inlined
(define (main) (+ (fib 10) (ping 30) (leaf)))

(void (profile (+ 1 (main))
               #:delay 0.002
               #:render (λ (run)
                          ((save "recursion") run)
                          (save-text "recursion-by-self" run 'self)
                          (save-text "recursion-by-total" run 'total)
                          (save-hash "recursion" run))))
