// Package shaper moves packets as a trace dictates. It holds the link model, which follows Mahimahi's rules
// exactly, owns no goroutine and reads no clock. Package kernel runs links in real time.
package shaper

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"bwelab/internal/units"
	"bwelab/traces"
)

// The backends that can carry a link.
const (
	BackendVirtual = "virtual" // the model, in virtual time
	BackendPacket  = "packet"  // the model, forwarding real packets
	BackendTC      = "tc"      // Linux qdiscs
)

// Backends lists every backend, the default first.
var Backends = []string{BackendVirtual, BackendTC, BackendPacket}

// Config is everything about one direction of a link but its capacity.
type Config struct {
	Delay  time.Duration // one way
	Jitter time.Duration // adds a uniform 0..Jitter to Delay, and never reorders
	Queue  Queue
	Loss   Loss

	forward *traces.Trace // of a way back: the trace of the way there
}

// Discipline decides which packets a queue drops.
type Discipline string

// The empty discipline is DropTail.
const (
	DropTail Discipline = "droptail"
	DropHead Discipline = "drophead"
	CoDel    Discipline = "codel"
	PIE      Discipline = "pie"
)

// Disciplines lists every discipline, the default first.
var Disciplines = []Discipline{DropTail, DropHead, CoDel, PIE}

// Queue is the buffer in front of the bottleneck. Every limit that is set applies; with none it is infinite.
type Queue struct {
	Discipline Discipline
	Packets    int
	Bytes      units.Bytes // a packet counts as its IP size plus Overhead
	// Time limits the queue to what the link is about to carry in that time, not counting an outage. See Room.
	Time time.Duration
}

// Loss drops packets after the bottleneck.
type Loss struct {
	Ratio float64
	// Burst is the mean length of a spell in which every packet is lost, or 0 for independent losses.
	Burst time.Duration
}

// Return is the way back: the same queue and delay, even one that the forward trace sets, with no loss and no jitter.
func (c Config) Return(forward *traces.Trace) Config {
	return Config{Delay: c.Delay, Queue: c.Queue, forward: forward}
}

// DelayAt is the propagation delay met by a packet sent at t. The trace may be nil.
func (c Config) DelayAt(trace *traces.Trace, t time.Duration) time.Duration {
	for _, each := range [...]*traces.Trace{trace, c.forward} {
		if each != nil && each.HasConditions() {
			if conditions := each.Conditions(t); conditions.HasDelay {
				return conditions.Delay
			}
		}
	}
	return c.Delay
}

// LossAt is the loss met by a packet that leaves the bottleneck at t. The trace may be nil.
func (c Config) LossAt(trace *traces.Trace, t time.Duration) Loss {
	if trace != nil {
		if conditions := trace.Conditions(t); conditions.HasLoss {
			return Loss{Ratio: conditions.Loss}
		}
	}
	return c.Loss
}

// Check refuses a link that the backend cannot honour. Either trace may be nil.
func Check(backend string, config Config, forward, back *traces.Trace) error {
	queue, loss := config.Queue, config.Loss
	switch {
	case !slices.Contains(Backends, backend):
		return fmt.Errorf("unknown backend %q: use virtual, tc or packet", backend)
	case config.Delay < 0 || config.Jitter < 0:
		return errors.New("delay and jitter cannot be negative")
	case queue.Discipline != "" && !slices.Contains(Disciplines, queue.Discipline):
		return fmt.Errorf("unknown queue discipline %q: use droptail, drophead, codel or pie", queue.Discipline)
	case queue.Packets < 0 || queue.Bytes < 0 || queue.Time < 0:
		return errors.New("a queue's limit cannot be negative")
	case queue.Bytes > 0 && queue.Bytes < Opportunity:
		return fmt.Errorf("a queue of %d bytes cannot hold one full packet of %d", queue.Bytes, Opportunity)
	case !(loss.Ratio >= 0 && loss.Ratio <= 1):
		return errors.New("loss must be between 0% and 100%")
	case loss.Burst != 0 && loss.Burst < time.Millisecond:
		return errors.New("a burst of loss must last at least 1ms")
	case backend == BackendTC:
		return checkTC(config, forward, back)
	}
	return nil
}

// netem's delay and jitter are 32-bit numbers.
const (
	maxNetemDelay  = 4 * time.Minute
	maxNetemJitter = 4 * time.Second
)

func checkTC(config Config, forward, back *traces.Trace) error {
	var cannot string
	switch queue := config.Queue; {
	case queue.Discipline == CoDel || queue.Discipline == PIE:
		cannot = fmt.Sprintf("run a %s queue", queue.Discipline)
	case queue.Packets > 0 && (queue.Bytes > 0 || queue.Time > 0):
		cannot = "limit a queue both in packets and in bytes or time"
	case queue.Discipline == DropHead && (queue.Bytes > 0 || queue.Time > 0):
		cannot = "limit a drophead queue in bytes or time"
	case config.Loss.Burst > 0 && config.Loss.Ratio > 0:
		cannot = "lose packets in timed bursts"
	case config.Delay > maxNetemDelay || config.Jitter > maxNetemJitter:
		cannot = fmt.Sprintf("add more than %v of delay or %v of jitter", maxNetemDelay, maxNetemJitter)
	case config.delayChanges(forward) || config.delayChanges(back):
		// netem would give a packet the delay in force when it left the queue, not when it was sent.
		cannot = "follow a trace whose delay changes"
	default:
		return nil
	}
	return fmt.Errorf("the tc backend cannot %s; the packet and virtual backends can", cannot)
}

func (c Config) delayChanges(trace *traces.Trace) bool {
	if trace == nil || !trace.HasConditions() {
		return false
	}
	// The second loop can differ from the first, since it inherits the last delay. No call outlasts an hour or two.
	first := c.DelayAt(trace, 0)
	for t := time.Duration(0); t < min(2*trace.Length(), 2*time.Hour); t += 5 * time.Millisecond {
		if c.DelayAt(trace, t) != first {
			return true
		}
	}
	return false
}
