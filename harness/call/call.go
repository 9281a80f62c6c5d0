// Package call runs a video call between two pion peers, or several that share a link, and records it.
//
// One goroutine, the driver, owns each flow's sender, receiver and estimator, and passes them the time. pion's
// goroutines only put what they receive in an inbox. That is what makes a call in virtual time repeatable, and lets
// the same code run in real time.
package call

import (
	"io"
	"net"
	"time"

	"bwelab/estimators"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/shaper"
	"bwelab/traces"
)

// The link runs on after the last frame for minDrain, or for its own delay and drainMargin if that is longer. What has
// not arrived by then is lost.
const (
	minDrain    = 2 * time.Second
	drainMargin = time.Second
)

func (c *Config) drain() time.Duration {
	drain := minDrain
	for number, flow := range c.flows {
		drain = max(drain, c.propagation(number, flow.Spells.Stop()-1)+c.Link.Jitter+drainMargin)
	}
	return drain
}

// Config describes a call.
type Config struct {
	Duration        time.Duration
	Forward, Return *traces.Trace // a nil Return has no rate limit
	Link            shaper.Config
	Seed            uint64

	Estimator        estimators.Estimator
	Min, Start, Max  units.Rate
	FeedbackInterval time.Duration

	Encoder   Encoder
	FrameRate float64
	Audio     bool

	// Screen, if set, gets each encoded frame as it is shown. The data is only valid during the call of Screen.
	Screen func(frame int, data []byte) error
	// Observe, if set, gets each packet as it arrives.
	Observe func(estimators.Arrival)
	// Progress, if set, is kept up to date for other goroutines.
	Progress *Progress

	flows []flowConfig // see AddMedia
	// These are of a flow's own config.
	origin    time.Duration
	spells    record.Schedule
	roundTrip time.Duration // without queues, at the start
}

// Setup is what this call's estimator is built with.
func (c *Config) Setup(file string, log io.Writer) estimators.Setup {
	return estimators.Setup{
		Seed: c.Seed, Min: c.Min, Start: c.Start, Max: c.Max, FeedbackInterval: c.FeedbackInterval, File: file, Log: log,
		Link: estimators.Link{Capacity: c.Forward.Capacity},
	}
}

// Encoder is the source of a call's video.
type Encoder interface {
	// Encode gives the captured frame of that number, or no data if it drops the frame. The data is the caller's.
	// It starts as a VP8 frame does: with bit 0 clear for a key frame.
	Encode(frame int, rate units.Rate, forceKey bool) (data []byte, err error)
}

// Network is what a backend supplies: the sockets and the clock.
type Network interface {
	// Sockets are the two ends of a media flow. Until Start, packets pass between them without meeting the bottleneck.
	Sockets(flow int) (sender, receiver net.PacketConn)
	// Start makes this moment time 0 of the call and of its traces.
	Start() error
	// Now may be called from any goroutine.
	Now() time.Duration
	// Wait returns at the deadline, or sooner when it can take a value from wake.
	Wait(deadline time.Duration, wake <-chan struct{})
	// Go runs work without holding up the clock. Works run one at a time, in order.
	Go(work func())
}

// run is the whole call: connect, stream, drain, record.
func run(config *Config, network Network) (*record.Call, error) {
	wake := make(chan struct{}, 1)
	flows, err := connectFlows(config, network, wake)
	defer flows.close()
	if err != nil {
		return nil, err
	}
	if err := network.Start(); err != nil {
		return nil, err
	}
	end := config.Duration + config.drain()
	for now := time.Duration(0); now < end; now = network.Now() {
		config.Progress.reach(now)
		next, err := flows.step(now)
		if err != nil {
			return nil, err
		}
		network.Wait(min(next, end), wake)
	}
	return assemble(config, flows), nil
}
