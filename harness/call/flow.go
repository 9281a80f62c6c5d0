package call

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"bwelab/harness/traffic"
	"bwelab/internal/units"
	"bwelab/record"
)

// maxStagger bounds how late a media flow after the first starts. Real cameras are not in step, and one whose frames
// always came just behind another's would always find the queue at its fullest.
const maxStagger = 33 * time.Millisecond

// flowConfig is one flow of a Config.
type flowConfig struct {
	record.Flow
	own  *Config      // of a media flow
	load traffic.Load // of any other
}

// AddMedia puts a media flow on the link, in place of the call that c is by itself. It gives the flow's own config,
// for the caller to set its Estimator and Encoder. That is the call as the flow sees it: Forward is the way it sends,
// and time counts from its Origin.
func (c *Config) AddMedia(flow record.Flow) *Config {
	own, number := *c, uint64(len(c.flows))
	own.flows, own.Seed, own.origin = nil, c.Seed+number, flow.Spells.Start()
	for _, spell := range flow.Spells {
		own.spells = append(own.spells, record.Span{Start: spell.Start - own.origin, End: spell.End - own.origin})
	}
	if slices.ContainsFunc(c.flows, func(f flowConfig) bool { return f.own != nil }) {
		own.origin += time.Duration(rand.NewPCG(c.Seed, number).Uint64() % uint64(maxStagger)).Round(time.Microsecond)
	}
	if own.Duration = own.spells.Stop(); flow.Reverse {
		own.Forward, own.Return, own.Link = c.Return, c.Forward, c.Link.Return(c.Forward)
	}
	own.roundTrip = c.delay(false, own.origin) + c.delay(true, own.origin) + 2*flow.ExtraDelay
	if own.origin > 0 {
		own.Forward = own.Forward.Shift(own.origin)
	}
	c.flows = append(slices.Clip(c.flows), flowConfig{Flow: flow, own: &own})
	return &own
}

// AddTraffic puts cross traffic on the link. Only Virtual carries it.
func (c *Config) AddTraffic(flow record.Flow, load traffic.Load) {
	c.flows = append(slices.Clip(c.flows), flowConfig{Flow: flow, load: load})
}

// Origin is when, in the call's time, the clock of a flow's own config reads 0.
func (c *Config) Origin() time.Duration { return c.origin }

// withFlows makes a config to which no flow was added its own only flow.
func (c Config) withFlows() *Config {
	if len(c.flows) == 0 {
		c.AddMedia(record.Alone(c.Duration))
	}
	return &c
}

// flow is one media flow: a pair of peers, and the two ends that use them. Those get the flow's own time.
type flow struct {
	number    int
	config    *Config
	label     string // for errors
	inbox     *inbox
	estimator *guard
	peers     *peers
	sender    *sender
	receiver  *receiver
	hangUp    time.Duration
	due       time.Duration // when they have something to do, unless an event comes first
}

// mediaFlows are driven together, in order.
type mediaFlows []*flow

// connectFlows connects the media flows one after another. The caller closes them, even after an error.
func connectFlows(config *Config, network Network, wake chan struct{}) (flows mediaFlows, err error) {
	for number, each := range config.flows {
		if each.own == nil {
			continue
		}
		f := &flow{number: number, config: each.own, hangUp: each.own.Duration + config.drain()}
		if len(config.flows) > 1 {
			f.label = fmt.Sprintf("flow %s, which starts at %g s: ", each.Name, each.Spells.Start().Seconds())
		}
		flows = append(flows, f)
		if err := f.connect(network, wake, config.Progress); err != nil {
			return flows, fmt.Errorf("%s%w", f.label, err)
		}
	}
	return flows, nil
}

func (f *flow) connect(network Network, wake chan struct{}, progress *Progress) (err error) {
	f.inbox = &inbox{ready: wake, now: func() time.Duration { return network.Now() - f.config.origin }}
	if f.estimator, err = newGuard(f.config.Estimator, progress, f.inbox); err != nil {
		return err
	}
	wire, err := f.lay(network)
	if err != nil {
		return err
	}
	f.sender = newSender(f.config, f.estimator, wire, func(job encodeJob) {
		network.Go(func() { f.inbox.put(event{kind: frameEncoded, frame: job.run(f.config.Encoder)}) })
	})
	f.receiver = newReceiver(f.config, f.estimator, wire)
	return nil
}

// lay makes the wire between the flow's two ends.
func (f *flow) lay(network Network) (_ wire, err error) {
	if bare, ok := network.(bareNetwork); ok {
		if f.estimator.sender == nil || f.estimator.intercepted != nil {
			return nil, errors.New("a call without peers takes only a sender-side estimator")
		}
		return bare.connect(f.number, f.inbox), nil
	}
	senderSocket, receiverSocket := network.Sockets(f.number)
	if f.peers, err = connect(senderSocket, receiverSocket, f.inbox); err != nil {
		return nil, err
	}
	return f.peers.wire, nil
}

// step does what is due in every flow, and says when more will be.
func (flows mediaFlows) step(now time.Duration) (next time.Duration, err error) {
	next = units.Forever
	for _, f := range flows {
		if err := f.step(now - f.config.origin); err != nil {
			return 0, fmt.Errorf("%s%w", f.label, err)
		}
		next = min(next, f.config.origin+f.due)
	}
	return next, nil
}

func (f *flow) step(now time.Duration) (err error) {
	events := f.inbox.take()
	if now >= f.hangUp {
		f.due = units.Forever
		return nil
	}
	if now < f.due && len(events) == 0 {
		return nil
	}
	for _, event := range events {
		if event.kind == rtpArrived {
			err = f.receiver.onPacket(event.at, event.data)
		} else {
			err = f.sender.onEvent(now, event)
		}
		if err != nil {
			return err
		}
	}
	if err := f.receiver.advance(now); err != nil {
		return err
	}
	err = f.sender.advance(now)
	f.due = min(f.sender.next(now), f.receiver.next())
	return err
}

func (flows mediaFlows) close() {
	for _, f := range flows {
		if f.peers != nil {
			f.peers.close()
		}
		if f.estimator != nil {
			f.estimator.close()
		}
	}
}
