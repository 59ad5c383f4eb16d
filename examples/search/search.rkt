#lang racket/base
;; A small full-text search engine: it indexes made-up documents and answers queries.
;; With --slow, stop words are looked up in a list instead of a set.
(require racket/cmdline racket/list racket/set profile)

(define slow? (make-parameter #f))
(command-line #:once-each ["--slow" "keep the stop words in a list" (slow? #t)])

(random-seed 1)
(define vocabulary
  (for/vector ([i 4000])
    (build-string (+ 3 (random 6)) (λ (_) (integer->char (+ 97 (random 26)))))))
(define (random-word)
  (vector-ref vocabulary (random (add1 (random (vector-length vocabulary))))))
(define (random-text words)
  (apply string-append (add-between (for/list ([i words]) (random-word)) " ")))

(define documents (for/list ([i 2500]) (random-text 200)))
(define queries (for/list ([i 2500]) (random-text 3)))
(define stop-list (for/list ([word vocabulary] [i 400]) word))
(define stop-set (list->set stop-list))

(define (tokenize text)
  (for/fold ([words '()] [start 0] #:result (reverse words))
            ([c (in-string (string-append text " "))] [at (in-naturals)])
    (if (char-alphabetic? c)
        (values words start)
        (values (cons (string-downcase (substring text start at)) words) (add1 at)))))

(define (stop-word? word)
  (if (slow?)
      (for/or ([stop (in-list stop-list)]) (string=? stop word))
      (set-member? stop-set word)))

(define (stem word)
  (string->symbol (regexp-replace #rx"(ing|ed|s)$" word "")))

(define (terms text)
  (for/list ([word (in-list (tokenize text))] #:unless (stop-word? word))
    (stem word)))

(define (add-posting! index term id)
  (hash-update! (hash-ref! index term make-hasheqv) id add1 0)
  index)

(define (build-index documents)
  (for*/fold ([index (make-hasheq)])
             ([(text id) (in-indexed documents)] [term (in-list (terms text))])
    (add-posting! index term id)))

(define (score index terms)
  (define scores (make-hasheqv))
  (for* ([term (in-list terms)]
         [postings (in-value (hash-ref index term make-hasheqv))]
         [(id count) (in-hash postings)])
    (define weight (* count (log (/ 2500.0 (hash-count postings)))))
    (hash-set! scores id (+ weight (hash-ref scores id 0.0))))
  (hash->list scores))

(define (top-ten hits)
  (define ranked (sort hits > #:key cdr))
  (take ranked (min 10 (length ranked))))

(define (answer-queries index)
  (for/sum ([query (in-list queries)])
    (length (top-ten (score index (terms query))))))

;; A function that is assigned to is not inlined, and so has its own row in the report.
(set!-values (tokenize stop-word? stem terms add-posting! build-index score top-ten answer-queries)
             (values tokenize stop-word? stem terms add-posting! build-index score top-ten
                     answer-queries))

(void (profile (add1 (answer-queries (build-index documents))) #:delay 0.001))
