#lang racket/base
;; A program for gate_recording.py to edit. Usage: orders.rkt REST LOOP CALLS ADDED PROFILE
(require profile/analyzer profile/render-text profile/sampler racket/string)

(define batches 20)
(define arguments (current-command-line-arguments))
(define-values (rest loop calls added)
  (apply values (for/list ([text (in-vector arguments 0 4)]) (string->number text))))
(define line (string-join (for/list ([i 40]) (number->string (* i 1041))) ","))

(define (mix start)
  (for/fold ([value start]) ([i (in-range 40)])
    (modulo (+ (* value 31) i) 1000003)))

(define (digest start)
  (for/fold ([value start]) ([i (in-range 20)])
    (for/fold ([value (mix value)]) ([j (in-range 20)])
      (modulo (+ (* value 17) j) 999983))))

(define (parse)
  (for/list ([field (in-list (string-split line ","))])
    (string->number field)))

(define (validate)
  ;; A new call goes here.
  (for/fold ([state 0]) ([i (in-range (* rest 500))])
    (modulo (+ (* state 7) i) 65521)))

(define (ingest)
  (for ([i (in-range rest)]) (parse))
  (add1 (validate)))

(define (checksum)
  (for/fold ([state 0]) ([i (in-range (* loop 1000))])
    (modulo (+ (* state 13) i) 65521)))

(define (index)
  (for ([i (in-range calls)]) (digest i))
  (for/fold ([state 0]) ([i (in-range (* rest 500))])
    (modulo (+ (* state 5) i) 65521)))

(define (store)
  (+ (checksum) (index)))

(define (rank)
  (car (sort (for/list ([i (in-range 200)]) (modulo (* i 7919) 211)) <)))

(define (walk depth)
  (if (zero? depth) (add1 (mix depth)) (+ (walk (sub1 depth)) (walk (sub1 depth)))))

(define (show)
  (+ (for/sum ([i (in-range 10)]) (string-length (format "~a: ~a" i (/ i 7.0))))
     (digest 1)))

(define (report)
  (for ([i (in-range rest)]) (rank) (walk 5) (show)))

(define (handle)
  (ingest)
  (store)
  (report)
  (void))

(define (main)
  (for ([i (in-range batches)]) (handle)))

;; The compiler does not inline a function whose variable is assigned.
(define-syntax-rule (keep-frames name ...) (begin (set! name name) ...))
(keep-frames mix digest parse validate ingest checksum index store rank walk show report handle main)

(define sampler (create-sampler (current-thread) 0.001))
(define start (current-process-milliseconds))
(main)
(sampler 'stop)
(displayln (/ (- (current-process-milliseconds) start) 1000.0))
(with-output-to-file (vector-ref arguments 4) #:exists 'truncate
  (lambda () (render (analyze-samples (sampler 'get-snapshots)))))
