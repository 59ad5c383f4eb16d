#lang racket/base
(require contract-profile)

(module stock racket/base
  (require racket/contract)
  (provide (contract-out
            [count-items (-> (listof integer?) any)]
            [first-item (-> (listof integer?) any)]
            [größe (-> (listof (and/c integer? (not/c negative?) (between/c 0 1000000))) any)]))
  (define (count-items items) (length items))
  (define (first-item items) (car items))
  (define (größe items) (length items)))
(require 'stock)

(define items (build-list 2000 values))
(contract-profile
 #:report-space-efficient? (positive? (vector-length (current-command-line-arguments)))
 (for ([_ (in-range 3000)])
   (count-items items)
   (first-item items)
   (größe items)))
