// Type-checks much of Go's standard library from source, again and again, for a given CPU time.
package main

import (
	"go/importer"
	"go/token"
	"log"
	"os"
	"strconv"
	"syscall"
)

func cpuSeconds() int64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return usage.Utime.Sec + usage.Stime.Sec
}

func main() {
	seconds, err := strconv.ParseInt(os.Args[1], 10, 64)
	if err != nil {
		log.Fatal(err)
	}
	for cpuSeconds() < seconds {
		source := importer.ForCompiler(token.NewFileSet(), "source", nil)
		for _, name := range []string{"net/http", "go/types", "html/template", "database/sql"} {
			if _, err := source.Import(name); err != nil {
				log.Fatal(err)
			}
		}
	}
}
