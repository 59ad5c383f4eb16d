// A shop's two endpoints. From version 5 on, validate compiles its pattern for each order.
//
//	shop VERSION PROFILE
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"regexp"
	"runtime/pprof"
	"sort"
	"strconv"
)

const (
	pattern     = `^[a-z]+-[0-9]+$`
	slowVersion = 5
	requests    = 200
	orders      = 400
)

var compiled = regexp.MustCompile(pattern)

//go:noinline
func validate(order string, version int) bool {
	if version >= slowVersion {
		return regexp.MustCompile(pattern).MatchString(order)
	}
	return compiled.MatchString(order)
}

func buy(version int) {
	for i := 0; i < orders; i++ {
		validate("book-"+strconv.Itoa(i), version)
	}
}

func list() {
	prices := make([]int, 10*orders)
	for i := range prices {
		prices[i] = i * i % 1009
	}
	sort.Ints(prices)
	_, err := json.Marshal(prices)
	check(err)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	version, err := strconv.Atoi(os.Args[1])
	check(err)
	profile, err := os.Create(os.Args[2])
	check(err)
	check(pprof.StartCPUProfile(profile))
	defer pprof.StopCPUProfile()
	for i := 0; i < requests; i++ {
		pprof.Do(context.Background(), pprof.Labels("endpoint", "/buy"), func(context.Context) { buy(version) })
		pprof.Do(context.Background(), pprof.Labels("endpoint", "/list"), func(context.Context) { list() })
	}
}
