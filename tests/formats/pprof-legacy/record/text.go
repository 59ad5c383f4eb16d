// Writes heap.txt, goroutine.txt and block.txt, as debug=1 gives them.
package main

import (
	"log"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

var kept [][]byte

//go:noinline
func keep(count, size int) {
	for i := 0; i < count; i++ {
		kept = append(kept, make([]byte, size))
	}
}

//go:noinline
func drop() {
	keep(3000, 1000)
	kept = nil
}

//go:noinline
func wait(until <-chan time.Time) {
	<-until
}

func save(name string) {
	file, err := os.Create(name + ".txt")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	if err := pprof.Lookup(name).WriteTo(file, 1); err != nil {
		log.Fatal(err)
	}
}

func main() {
	runtime.MemProfileRate = 4096
	runtime.SetBlockProfileRate(1)
	for i := 0; i < 3; i++ {
		go wait(nil)
	}
	drop()
	keep(20000, 100)
	wait(time.After(50 * time.Millisecond))
	runtime.GC()
	save("heap")
	save("goroutine")
	save("block")
}
