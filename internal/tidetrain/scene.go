package main

import (
	"io"
	"time"

	"bwelab/estimators"
	"bwelab/estimators/gcc"
	"bwelab/estimators/tide"
	"bwelab/harness/call"
	"bwelab/harness/codecmodel"
	"bwelab/harness/traffic"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/scoring"
)

const (
	callLength = time.Minute
	frameRate  = 30
	// These are a suite's defaults.
	deadline, delayMax = time.Second, 400 * ms
)

// scene is one call to try a policy on. Flows under test are tide's.
type scene struct {
	config call.Config
	flows  []record.Flow
	table  *codecmodel.Table
	clip   int // the place of its table in the world
	// exact makes the encoder meet its target at once, so that the policy does not lean on libvpx's habits alone.
	exact bool
}

// run gives the rated record. It builds each flow under test with tested.
func (s *scene) run(tested builder) (_ *record.Call, err error) {
	config, encoders := s.config, map[int]*codecmodel.Encoder{}
	for i, flow := range s.flows {
		if flow.Kind != record.Media {
			config.AddTraffic(flow, traffic.Load{})
			continue
		}
		own, build := config.AddMedia(flow), tested
		encoders[i] = codecmodel.NewEncoder(s.table)
		if own.Encoder = encoders[i]; s.exact {
			own.Encoder = exactEncoder{encoders[i]}
		}
		if !flow.UnderTest() {
			build = rival
		}
		if own.Estimator, err = build(i, own); err != nil {
			return nil, err
		}
	}
	result, err := call.Bare(config)
	if err != nil {
		return nil, err
	}
	scoring.MarkOnTime(result, deadline)
	for i, encoder := range encoders {
		encoder.Rate(result.Of(i))
	}
	return result, nil
}

// builder makes the estimator of one of a scene's flows.
type builder func(flow int, own *call.Config) (estimators.Estimator, error)

func rival(_ int, own *call.Config) (estimators.Estimator, error) {
	return gcc.Definition.New(own.Setup("", io.Discard), gcc.Definition.Params())
}

func playing(policy tide.Policy) builder {
	return func(_ int, own *call.Config) (estimators.Estimator, error) {
		return tide.New(own.Setup("", io.Discard), policy), nil
	}
}

// exactEncoder has the model's quality, but delta frames of just the size that the rate allows.
type exactEncoder struct{ *codecmodel.Encoder }

func (e exactEncoder) Encode(frame int, rate units.Rate, forceKey bool) ([]byte, error) {
	data, err := e.Encoder.Encode(frame, rate, forceKey)
	if len(data) == 0 || forceKey {
		return data, err
	}
	exact := make([]byte, rate.For(time.Second)/frameRate)
	exact[0] = data[0]
	return exact, err
}

// usualQuality is the clip at about the rate that the link allows. Taking it off leaves what a policy can change.
func (s *scene) usualQuality() []codecmodel.Encoded {
	budget := float64(min(s.config.Forward.MeanRate()/units.Rate(len(s.flows)), s.config.Max)) / 8 / frameRate
	rung := s.table.Rungs[0]
	for _, each := range s.table.Rungs {
		if each.Budget < budget {
			rung = each
		}
	}
	return rung.Frames
}
