// A program for gate_recording.py to edit. Usage: orders REST LOOP CALLS ADDED PROFILE
package main

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime/pprof"
	"sort"
	"strconv"
	"strings"
	"syscall"
)

const batches = 20

var rest, loop, calls, added, sink int
var line = strings.Repeat("1041,77,90210,5,", 20) + "3"

//go:noinline
func mix(value int) int {
	for i := 0; i < 40; i++ {
		value = (value*31 + i) % 1000003
	}
	return value
}

//go:noinline
func digest(value int) int {
	for i := 0; i < 20; i++ {
		value = mix(value)
		for j := 0; j < 20; j++ {
			value = (value*17 + j) % 999983
		}
	}
	return value
}

//go:noinline
func parse() (numbers []int) {
	for _, field := range strings.Split(line, ",") {
		number, _ := strconv.Atoi(field)
		numbers = append(numbers, number)
	}
	return numbers
}

//go:noinline
func validate() {
	for i := 0; i < rest*500; i++ {
		sink = (sink*7 + i) % 65521
	}
	// A new call goes here.
}

//go:noinline
func ingest() {
	for i := 0; i < rest*3; i++ {
		sink += len(parse())
	}
	validate()
}

//go:noinline
func checksum() {
	for i := 0; i < loop*1000; i++ {
		sink = (sink*13 + i) % 65521
	}
}

//go:noinline
func index() {
	for i := 0; i < calls; i++ {
		sink += digest(i)
	}
	for i := 0; i < rest*500; i++ {
		sink = (sink*5 + i) % 65521
	}
}

//go:noinline
func store() {
	checksum()
	index()
}

//go:noinline
func rank() {
	values := make([]int, 200)
	for i := range values {
		values[i] = i * 7919 % 211
	}
	sort.Ints(values)
	sink += values[0]
}

//go:noinline
func walk(depth int) int {
	if depth == 0 {
		return mix(sink)
	}
	return walk(depth-1) + walk(depth-1)
}

//go:noinline
func render() {
	for i := 0; i < 30; i++ {
		sink += len(fmt.Sprintf("%d: %.2f", i, float64(i)/7))
	}
	sink += digest(sink)
}

//go:noinline
func report() {
	for i := 0; i < rest; i++ {
		rank()
		sink += walk(5)
		render()
	}
}

//go:noinline
func handle() {
	ingest()
	store()
	report()
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func main() {
	fmt.Sscan(strings.Join(os.Args[1:5], " "), &rest, &loop, &calls, &added)
	regexp.MustCompile(`^\d+`)
	out, err := os.Create(os.Args[5])
	if err != nil {
		log.Fatal(err)
	}
	pprof.StartCPUProfile(out)
	start := cpuSeconds()
	for i := 0; i < batches; i++ {
		handle()
	}
	fmt.Println(cpuSeconds() - start)
	pprof.StopCPUProfile()
}
