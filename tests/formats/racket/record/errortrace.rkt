#lang racket/base
(require profile "save.rkt")

(define (squares n) (for/list ([i (in-range n)]) (* i i)))
(define (digits numbers) (apply + (map (λ (n) (string-length (number->string n))) numbers)))

(void (profile (for/sum ([round (in-range 20)]) (digits (squares 30000)))
               #:delay 0.002 #:use-errortrace? #t #:render (save "errortrace")))
