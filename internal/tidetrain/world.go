package main

import (
	"context"
	"log"
	"math/rand/v2"
	"time"

	"bwelab/harness/call"
	"bwelab/harness/codecmodel"
	"bwelab/internal/units"
	"bwelab/internal/video"
	"bwelab/record"
	"bwelab/scoring/vmaf"
	"bwelab/shaper"
	"bwelab/traces"
)

// world is what scenes are drawn from.
type world struct {
	cellular []*traces.Trace
	tables   []*codecmodel.Table // FourPeople's, then the built-in clip's
}

func newWorld(random *rand.Rand) (w *world, err error) {
	const poolSize = 400
	w = &world{}
	if w.cellular, err = cellularPool(random, poolSize); err != nil {
		return nil, err
	}
	path, err := assetPath("fourpeople")
	if err != nil {
		return nil, err
	}
	for _, source := range []video.Source{{Path: path}, {Builtin: "meeting"}} {
		table, err := loadTable(source)
		if err != nil {
			return nil, err
		}
		w.tables = append(w.tables, table)
	}
	return w, nil
}

func loadTable(source video.Source) (*codecmodel.Table, error) {
	info, err := video.Prepare(source)
	if err != nil {
		return nil, err
	}
	clip, err := video.Open(info)
	if err != nil {
		return nil, err
	}
	defer clip.Close()
	model, err := vmaf.LoadModel("")
	if err != nil {
		return nil, err
	}
	return codecmodel.Load(context.Background(), codecmodel.NewSource(clip, info, frameRate, model), func() {
		log.Printf("measuring the codec on %v", source)
	})
}

// plain is a call with a suite's defaults.
func (w *world) plain(trace *traces.Trace) *scene {
	return &scene{table: w.tables[0], flows: []record.Flow{record.Alone(callLength)}, config: call.Config{
		Duration: callLength, Forward: trace, Link: shaper.Config{Delay: 10 * ms, Queue: shaper.Queue{Packets: 100}},
		Min: 50 * units.Kbps, Start: 300 * units.Kbps, Max: 8 * units.Mbps, FrameRate: frameRate, Audio: true,
	}}
}

// draw gives a call over a cellular link more often than not, and otherwise over any link that users may try.
func (w *world) draw(random *rand.Rand) *scene {
	chance := func(share float64) bool { return random.Float64() < share }
	cellular := func(mean units.Rate) *traces.Trace {
		trace := pick(random, w.cellular...)
		return trace.Scale(float64(mean / trace.MeanRate())).Shift(time.Duration(random.Int64N(int64(callLength))))
	}
	var s *scene
	switch kind := random.Float64(); {
	case kind < 0.66:
		s = w.plain(cellular(logUniform(random, 700*units.Kbps, 25*units.Mbps)))
	case kind < 0.68:
		s = w.plain(cellular(logUniform(random, 200*units.Kbps, 700*units.Kbps)))
	case kind < 0.71:
		s = w.plain(slotted(random, logUniform(random, 500*units.Kbps, 60*units.Mbps)))
	case kind < 0.80:
		s = w.plain(stepped(random, logUniform(random, 250*units.Kbps, 15*units.Mbps)))
	case kind < 0.86:
		s = w.plain(traces.Constant(logUniform(random, 150*units.Kbps, 30*units.Mbps)))
	default:
		s = w.plain(nil)
		s.share(random, cellular)
	}
	c := &s.config
	c.Seed, s.exact = random.Uint64(), chance(0.06)
	if chance(0.2) {
		s.clip, s.table = 1, w.tables[1]
	}
	if len(s.flows) > 1 || chance(0.7) {
		return s
	}
	if chance(0.6) {
		c.Link.Delay = logUniform(random, 2*ms, 200*ms)
	}
	if chance(0.2) {
		c.Link.Jitter = logUniform(random, 2*ms, 30*ms)
	}
	if chance(0.3) {
		c.Link.Loss = shaper.Loss{Ratio: logUniform(random, 0.003, 0.15), Burst: pick(random, 0, 0, 0, 30*ms)}
	}
	if chance(0.3) {
		c.Link.Queue = pick(random, shaper.Queue{Packets: logUniform(random, 5, 50)}, shaper.Queue{Packets: logUniform(random, 5, 1000)},
			shaper.Queue{Discipline: shaper.CoDel, Packets: 1000})
	}
	if chance(0.15) {
		c.Return = cellular(logUniform(random, 500*units.Kbps, 10*units.Mbps))
	}
	if chance(0.2) {
		c.Max, c.Min = logUniform(random, units.Mbps, 20*units.Mbps), pick(random, 50*units.Kbps, 150*units.Kbps, 300*units.Kbps)
	}
	c.Audio = chance(0.8)
	return s
}

// share puts other flows on the link: more of tide's, gcc's or a download.
func (s *scene) share(random *rand.Rand, cellular func(units.Rate) *traces.Trace) {
	c := &s.config
	other := pick(random, record.Flow{Kind: record.Media}, record.Flow{Kind: record.Media}, record.Flow{Kind: record.Media},
		record.Flow{Kind: record.Media, Rival: "gcc"}, record.Flow{Kind: record.Media, Rival: "gcc"}, record.Flow{Kind: record.Media, Rival: "gcc"},
		record.Flow{Kind: record.LongTCP})
	others := 1
	if other.UnderTest() {
		others = pick(random, 1, 1, 2, 2, 4)
	}
	for range others {
		other.ExtraDelay = pick(random, 0, 0, logUniform(random, 5*ms, 140*ms))
		s.flows = append(s.flows, other)
	}
	first := random.IntN(len(s.flows))
	for i := range s.flows {
		start := time.Duration(random.Int64N(int64(15 * time.Second))).Round(ms)
		if i == first {
			start = 0
		}
		s.flows[i].Spells = record.Schedule{{Start: start, End: callLength}}
	}
	rate := units.Rate(len(s.flows)) * logUniform(random, 450*units.Kbps, 2500*units.Kbps)
	c.Forward = pick(random, traces.Constant(rate), traces.Constant(rate), traces.Constant(rate), stepped(random, rate), cellular(rate))
	c.Link = shaper.Config{
		Delay: pick(random, 10*ms, 50*ms, logUniform(random, 10*ms, 100*ms)),
		Queue: pick(random, shaper.Queue{Time: 300 * ms}, shaper.Queue{Packets: 100}),
	}
	if random.IntN(2) == 0 {
		c.Min, c.Start, c.Max = 150*units.Kbps, 150*units.Kbps, 1500*units.Kbps
	}
}
