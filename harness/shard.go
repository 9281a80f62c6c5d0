package harness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bwelab/results"
)

// Shard is one of Count parts of a suite, numbered from 1. The zero value is the whole suite.
type Shard struct{ Number, Count int }

// ParseShard reads I/N.
func ParseShard(text string) (Shard, error) {
	before, after, _ := strings.Cut(text, "/")
	number, numberErr := strconv.ParseInt(strings.TrimSpace(before), 10, 32)
	count, countErr := strconv.ParseInt(strings.TrimSpace(after), 10, 32)
	if numberErr != nil || countErr != nil || number < 1 || number > count {
		return Shard{}, errors.New("write I/N with I from 1 to N, as in 2/8")
	}
	return Shard{int(number), int(count)}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Number, s.Count) }

// deal gives the number of each call's shard. Calls that cost alike are dealt one after another, so that the shards
// take about as long, and no estimator is tied to one machine.
func deal(plan results.Plan, count int) []int {
	order := indexes(len(plan))
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := &plan[i].Row, &plan[j].Row
		return cmp.Or(cmp.Compare(a.Backend, b.Backend), cmp.Compare(a.Codec, b.Codec), cmp.Compare(a.Estimator, b.Estimator))
	})
	numbers := make([]int, len(plan))
	for turn, i := range order {
		numbers[i] = turn%count + 1
	}
	return numbers
}

// of gives those of the calls that are this shard's.
func (s Shard) of(plan results.Plan, calls []int) []int {
	if s.Count == 0 {
		return calls
	}
	numbers := deal(plan, s.Count)
	return slices.DeleteFunc(slices.Clone(calls), func(i int) bool { return numbers[i] != s.Number })
}

// shardsWith lists, in order, the shards of count that have any of the calls.
func shardsWith(plan results.Plan, count int, calls []int) (shards []int) {
	numbers := deal(plan, count)
	for _, i := range calls {
		shards = append(shards, numbers[i])
	}
	slices.Sort(shards)
	return slices.Compact(shards)
}

func indexes(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}
