#lang racket/base
(require profile "save.rkt")

(profile (void) #:delay 10 #:render (save "empty"))
