// Writes cpu.pb.gz and heap.pb.gz, with labels, inlining and recursion in them.
package main

import (
	"context"
	"log"
	"os"
	"runtime"
	"runtime/pprof"
)

var (
	sink int
	kept [][]byte
)

// Small enough to be inlined.
func mix(n int) int {
	return n * n % 1009 * n % 1013
}

//go:noinline
func spin(rounds int) {
	for i := 0; i < rounds; i++ {
		sink += mix(i)
	}
}

//go:noinline
func fib(n int) int {
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2)
}

//go:noinline
func allocate(count, size int) {
	for i := 0; i < count; i++ {
		kept[i] = make([]byte, size)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func create(name string) *os.File {
	file, err := os.Create(name)
	check(err)
	return file
}

func recordHeap() {
	runtime.MemProfileRate = 1
	kept = make([][]byte, 100)
	allocate(100, 4096)
	kept = kept[:25]
	kept = append([][]byte(nil), kept...)
	runtime.GC()
	check(pprof.WriteHeapProfile(create("heap.pb.gz")))
}

func recordCPU() {
	check(pprof.StartCPUProfile(create("cpu.pb.gz")))
	pprof.Do(context.Background(), pprof.Labels("job", "spin"), func(context.Context) {
		spin(100_000_000)
	})
	pprof.Do(context.Background(), pprof.Labels("job", "fib"), func(context.Context) {
		sink += fib(38)
	})
	pprof.StopCPUProfile()
}

func main() {
	recordHeap()
	recordCPU()
}
