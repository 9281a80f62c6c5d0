package call

import (
	"cmp"
	"slices"
	"time"

	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/traces"
)

// assemble joins what the ends of the media flows saw into the call's record.
func assemble(config *Config, flows mediaFlows) *record.Call {
	call := &record.Call{
		Duration: config.Duration, FrameRate: config.FrameRate, MaxRate: config.Max,
		Capacity: capacity(config.Forward, config.Duration),
	}
	for _, each := range config.flows {
		if call.Flows = append(call.Flows, each.Flow); each.Reverse && call.ReturnCapacity == nil {
			call.ReturnCapacity = capacity(config.Return, config.Duration)
		}
	}
	for i, f := range flows {
		f.sender.finish(f.hangUp)
		own := f.record(config)
		if own.Shift(f.config.origin); i == 0 { // most calls have one flow, whose rows need no copy
			call.Packets, call.Frames, call.Estimates = own.Packets, own.Frames, own.Estimates
			continue
		}
		call.Packets = append(call.Packets, own.Packets...)
		call.Frames = append(call.Frames, own.Frames...)
		call.Estimates = append(call.Estimates, own.Estimates...)
	}
	return call
}

// record gives the flow's rows, in its own time.
func (f *flow) record(config *Config) *record.Call {
	sender, receiver := f.sender, f.receiver
	own := &record.Call{
		Frames: sender.camera.frames, Estimates: sender.estimates,
		Packets: make([]record.Packet, 0, len(sender.flight.sent)+len(sender.discarded)),
	}
	for _, sent := range sender.flight.sent {
		own.Packets = append(own.Packets, record.Packet{
			Kind: sent.Kind, Sequence: sent.TransportSequence, Frame: sent.Frame, Size: sent.Size,
			Sent: sent.Sent, Arrived: record.Never, Propagation: config.propagation(f.number, f.config.origin+sent.Sent),
		})
	}
	for _, arrival := range receiver.arrivals {
		packet := &own.Packets[arrival.sequence]
		packet.Arrived, packet.Duplicate = arrival.at, arrival.duplicate
	}
	if len(sender.discarded) > 0 {
		own.Packets = append(own.Packets, sender.discarded...)
		slices.SortStableFunc(own.Packets, func(a, b record.Packet) int { return cmp.Compare(a.Sent, b.Sent) })
	}
	for _, shown := range receiver.shown {
		own.Frames[shown.frame].Shown = shown.at
	}
	for i := range own.Packets {
		own.Packets[i].Flow = f.number
	}
	for i := range own.Frames {
		own.Frames[i].Flow = f.number
	}
	for i := range own.Estimates {
		own.Estimates[i].Flow = f.number
	}
	return own
}

// propagation is the delay that a flow's packet sent at t meets outside the queue.
func (c *Config) propagation(flow int, t time.Duration) time.Duration {
	return c.delay(c.flows[flow].Reverse, t) + c.flows[flow].ExtraDelay
}

// delay is the link's own, one way.
func (c *Config) delay(back bool, t time.Duration) time.Duration {
	if back {
		return c.Link.Return(c.Forward).DelayAt(c.Return, t)
	}
	return c.Link.DelayAt(c.Forward, t)
}

func capacity(trace *traces.Trace, duration time.Duration) (steps []units.Bytes) {
	for t := time.Duration(0); t < duration; t += record.CapacityStep {
		steps = append(steps, trace.Capacity(t, min(t+record.CapacityStep, duration)))
	}
	return steps
}
