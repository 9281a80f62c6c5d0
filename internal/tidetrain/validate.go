package main

import (
	"fmt"
	"strconv"
	"time"

	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/results"
	"bwelab/scoring"
	"bwelab/shaper"
	"bwelab/traces"
)

// group is scenes that are reported together.
type group struct {
	name   string
	scenes []*scene
}

// validation is links that training never meets.
func (w *world) validation() ([]group, error) {
	recorded, generated, constant := group{name: "recorded"}, group{name: "generated"}, group{name: "constant"}
	for _, name := range []string{"ATT-LTE-driving-2016.down", "Verizon-LTE-short.down"} {
		trace, err := loadRecording(name)
		if err != nil {
			return nil, err
		}
		for _, scale := range []float64{0.3, 0.6, 1.2, 2.5} {
			recorded.scenes = append(recorded.scenes, w.plain(trace.Scale(scale)), w.plain(trace.Scale(scale).Shift(callLength)))
		}
	}
	for i, mean := range []units.Rate{1, 2, 3, 6, 10, 16} {
		for _, profile := range profiles {
			trace, err := traces.Generator{Profile: profile, Seed: uint64(i), Length: callLength, Mean: mean * units.Mbps}.Generate()
			if err != nil {
				return nil, err
			}
			generated.scenes = append(generated.scenes, w.plain(trace))
		}
	}
	for _, rate := range []units.Rate{400, 1500, 5000} {
		constant.scenes = append(constant.scenes, w.plain(traces.Constant(rate*units.Kbps)))
	}
	shared := func(name string, rate units.Rate, rivals ...string) group {
		s := w.plain(traces.Constant(rate))
		s.config.Link, s.flows = shaper.Config{Delay: 40 * ms, Queue: shaper.Queue{Time: 300 * ms}}, nil
		for i, rival := range rivals {
			spells := record.Schedule{{Start: time.Duration(i) * 7 * time.Second, End: callLength}}
			s.flows = append(s.flows, record.Flow{Name: strconv.Itoa(i), Kind: record.Media, Rival: rival, Spells: spells})
		}
		return group{name, []*scene{s}}
	}
	return []group{
		recorded, generated, constant, shared("three", 3*units.Mbps, "", "", ""),
		shared("before gcc", 2200*units.Kbps, "", "gcc"), shared("after gcc", 2200*units.Kbps, "gcc", ""),
	}, nil
}

// validate describes how an estimator does on each group.
func validate(groups []group, tested builder) (text string, err error) {
	for _, g := range groups {
		mean := results.Scores{}
		var shares []float64
		for _, s := range g.scenes {
			result, err := s.run(tested)
			if err != nil {
				return "", err
			}
			for metric, value := range scoring.Score(result, delayMax) {
				mean[metric] += value / float64(len(g.scenes))
			}
			for _, flow := range scoring.FlowRows(result, delayMax) {
				shares = append(shares, flow.Scores[results.LinkShare])
			}
		}
		text += fmt.Sprintf("\n  %-10s net %.2f  QoE %.2f  delay %.1f  rate %.1f  VMAF %.1f  frozen %.2f%%  frame delay %.0f ms", g.name,
			mean[results.QoE]-frameDelayCost*mean[results.FrameDelayP95]-freezeCost*mean[results.FreezeRatio],
			mean[results.QoE], mean[results.DelayScore], mean[results.RateScore], mean[results.VMAF], 100*mean[results.FreezeRatio], mean[results.FrameDelayP95])
		if shares != nil {
			text += fmt.Sprintf("  shares %.2f  Jain %.3f", shares, mean[results.Fairness])
		}
	}
	return text, nil
}
