#lang racket/base
;; A program that profiles itself and queries the report, which never touches the disk.
;;
;;   racket profile-self.rkt /usr/local/lib/profvtab.so
(require db/base db/sqlite3 db/unsafe/sqlite3 profile racket/cmdline racket/port)

;; Racket's db takes the library's path: it does not search for a bare name.
(define library (command-line #:args (library) library))

(define (collatz-steps start)
  (do ([n start (if (even? n) (quotient n 2) (add1 (* 3 n)))]
       [steps 0 (add1 steps)])
      ((= n 1) steps)))

(define (longest-chain limit)
  (for/fold ([most 0]) ([start (in-range 1 limit)])
    (max most (collatz-steps start))))

;; A function that is assigned to is not inlined, and so has its own row in the report.
(set!-values (collatz-steps longest-chain) (values collatz-steps longest-chain))

(define report
  (with-output-to-bytes (λ () (profile (add1 (longest-chain 500000)) #:delay 0.001))))

(define db (sqlite3-connect #:database 'memory))
(sqlite3-load-extension db library)

;; Bytes are bound as a BLOB, and a BLOB is a source.
(for ([(name line self percent)
       (in-query db "SELECT name, line, self, round(self_pct, 1) FROM nodes(?)
                      WHERE self > 0 ORDER BY self DESC LIMIT 5"
                 report)])
  (printf "~a ms  ~a%  ~a, line ~a\n" self percent name (if (sql-null? line) "unknown" line)))
