#lang racket/base
(require profile racket/class "../save.rkt" "../spin.rkt")

(define (|two words|) (spin 40) 1)
(define (|[in brackets]|) (spin 40) 1)
(define (|slot [3]|) (spin 40) 1)
(define (λ→größe) (spin 40) 1)
(define (|say "100%"|) (spin 40) 1)
(define (--) (spin 40) 1)
(define (a-name-so-long-that-it-leaves-no-room-for-a-source) (spin 40) 1)
(define (a-name-that-leaves-little-room) (spin 40) 1)
(define (f) (spin 40) 1)
(define canvas% (class object% (super-new) (define/public (draw) (spin 40) 1)))

(define (main)
  (for/sum ([call (list |two words| |[in brackets]| |slot [3]| λ→größe |say "100%"| -- f
                        a-name-so-long-that-it-leaves-no-room-for-a-source
                        a-name-that-leaves-little-room
                        (λ () (spin 40) (+ 1 (send (new canvas%) draw))))])
    (call)))

(void (profile (+ 1 (main)) #:delay 0.002 #:render (save "names")))
