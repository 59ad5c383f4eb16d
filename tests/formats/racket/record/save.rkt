#lang racket/base
;; Renderers for `profile` that save one run in several forms.
(require json profile/render-json racket/pretty
         (prefix-in text: profile/render-text))
(provide save save-text save-hash)

(define (write-file path write)
  (with-output-to-file path #:exists 'replace write))

(define (save-text name run [order 'topological] #:hide? [hide? #f])
  (write-file (format "racket/~a.txt" name)
              (λ () (if hide?
                        (text:render run order)
                        (text:render run order #:hide-self #f #:hide-subs #f)))))

(define (save-hash name run)
  (write-file (format "racket-json/~a.sexp" name) (λ () (pretty-write (profile->json run)))))

(define ((save name #:hide? [hide? #f]) run)
  (save-text name run #:hide? hide?)
  (write-file (format "racket-json/~a.json" name) (λ () (write-json (profile->json run)))))
