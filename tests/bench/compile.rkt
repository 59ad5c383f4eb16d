#lang racket/base
;; Profiles the compiling of some of Racket's own modules, and saves reports in a directory.
;; Hiding more or fewer functions gives reports of many sizes.
(require profile/analyzer profile/render-text profile/sampler syntax/modread)

(define directory (vector-ref (current-command-line-arguments) 0))

(define (compile-module path)
  (define-values (parent name is-directory) (split-path path))
  (parameterize ([current-namespace (make-base-namespace)]
                 [current-load-relative-directory parent])
    (compile (with-module-reading-parameterization
              (lambda () (call-with-input-file path (lambda (in) (read-syntax path in))))))))

(define names '("list" "string" "vector" "port" "file" "path" "format" "math" "stream" "generator"))

(for ([name names] [other (reverse names)])
  (define sampler (create-sampler (current-thread) 0.001))
  (for ([module-name (list name other)])
    (compile-module (collection-file-path (format "~a.rkt" module-name) "racket")))
  (sampler 'stop)
  (define profile (analyze-samples (sampler 'get-snapshots)))
  (for ([percent '(0 1 2 5 10 20 50)])
    (with-output-to-file (build-path directory (format "~a-~a.txt" name percent))
      #:exists 'truncate
      (lambda () (render profile #:hide-self (/ percent 100) #:hide-subs (/ percent 50))))))
