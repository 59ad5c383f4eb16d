#lang racket/base
(require profile "save.rkt" "spin.rkt")

(define (heavy) (spin 1500) 1)
(define (light) (spin 8) 1)
(define (slight) (spin 8) 1)
(define (step call) (+ 1 (call)))
(define (main) (apply + (map step (list light heavy slight))))

(void (profile (+ 1 (main)) #:delay 0.002 #:render (save "hidden" #:hide? #t)))
