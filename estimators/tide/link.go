package tide

import (
	"math"

	"bwelab/estimators"
)

const (
	// How long each average remembers.
	quickMemory, steadyMemory, usualMemory, longMemory = 0.14, 0.3, 1.1, 6
	// A packet that finds the link idle waits for its next turn, which says less about the rate than a full service.
	idleShare = 0.35
	// A longer service is an outage and no measure of capacity; a shorter one is below what feedback resolves.
	longestService, leastService = 0.055, 50e-6
	// priorTime is how much service at the start rate is assumed before the first feedback.
	priorTime                                         = 0.025
	shortestFeedbackInterval, longestFeedbackInterval = 0.01, 0.25
	// The tail's logarithm moves by up to tailStep a second.
	tailShare, tailStep, firstTail = 0.05, 1.0, 0.05
)

// link is what feedback has shown of the path.
//
// Capacity is read from service times. A packet's service starts when it could have reached the bottleneck or when
// the one before it left, whichever is later, and ends with its arrival. Bytes over service time is the rate of the
// link while it had work, however little of it the call uses.
type link struct {
	last report
	// These are capacity. quick sets the target and steady the window.
	quick, steady, usual, long meter
	// These are capacity from only the packets that waited behind one of their own.
	packedSteady, packedLong meter
	delivered, deliveredLong meter
	usualState, longState    state
	tail                     float64 // the queuing delay that tailShare of packets exceed

	delay, rtt       recentMinimum
	lastArrival      float64
	heard            bool
	lastFeedback     float64
	feedbackInterval float64
}

// report sums up one feedback message.
type report struct {
	served, packed, delivered meter
	// These are queuing delays.
	least, mean, most, newest float64
	gap                       float64 // the longest service
	inTail                    float64 // the share of packets
}

// state is how the link has lately behaved.
type state struct {
	// unrest is how far the quick capacity has been from the usual one, as an absolute logarithm.
	unrest, queue, gap, loss float64
	// foreign is how long packets waited that found none of their own ahead: other flows show in it.
	foreign float64
}

func (s *state) follow(sample state, keep float64) {
	*s = state{
		follow(s.unrest, sample.unrest, keep), follow(s.queue, sample.queue, keep), follow(s.gap, sample.gap, keep),
		follow(s.loss, sample.loss, keep), follow(s.foreign, sample.foreign, keep),
	}
}

func newLink(start float64) link {
	prior, unknown := meter{start * priorTime, priorTime}, state{unrest: 0.1}
	return link{
		quick: prior, steady: prior, usual: prior, long: prior, packedSteady: prior, packedLong: prior, delivered: prior, deliveredLong: prior,
		usualState: unknown, longState: unknown, tail: firstTail, feedbackInterval: 0.06, lastArrival: math.Inf(-1),
	}
}

func (l *link) update(feedback estimators.Feedback) {
	now := feedback.Received.Seconds()
	var lost int
	for i := range feedback.Packets {
		packet := &feedback.Packets[i]
		if packet.Lost {
			lost++
			continue
		}
		l.delay.add(now, (packet.Arrived - packet.Sent).Seconds())
		l.rtt.add(now, now-packet.Sent.Seconds())
	}
	if lost == len(feedback.Packets) {
		return
	}
	r, foreign := l.read(feedback.Packets, len(feedback.Packets)-lost)

	// An outage does not age what was learnt before it, so the call can resume at its old rate.
	elapsed := min(r.delivered.time, longestService+l.feedbackInterval)
	steady, usual, long := fade(elapsed, steadyMemory), fade(elapsed, usualMemory), fade(elapsed, longMemory)
	l.quick.add(fade(elapsed, quickMemory), r.served)
	l.steady.add(steady, r.served)
	l.usual.add(usual, r.served)
	l.long.add(long, r.served)
	if r.packed.bytes > 0 {
		l.packedSteady.add(steady, r.packed)
		l.packedLong.add(long, r.packed)
	}
	l.delivered.add(steady, r.delivered)
	l.deliveredLong.add(usual, r.delivered)
	sample := state{
		unrest: min(1, math.Abs(math.Log(l.quick.rate()/l.usual.rate()))),
		queue:  r.least, gap: min(r.gap, 1), loss: float64(lost) / float64(len(feedback.Packets)), foreign: foreign,
	}
	l.usualState.follow(sample, usual*usual)
	l.longState.follow(sample, long)
	l.tail = max(l.tail*math.Exp(tailStep*elapsed*(r.inTail-tailShare)), shortestFeedbackInterval)

	if l.heard {
		l.feedbackInterval = follow(l.feedbackInterval, min(now-l.lastFeedback, longestFeedbackInterval, 2*l.feedbackInterval), 0.8)
		l.feedbackInterval = max(l.feedbackInterval, shortestFeedbackInterval)
	}
	l.last, l.heard, l.lastFeedback = r, true, now
}

// read goes through the packets of one message, of which count arrived.
func (l *link) read(packets []estimators.Outcome, count int) (r report, foreign float64) {
	began, delay := l.lastArrival, l.delay.value()
	r.least = math.Inf(1)
	for i := range packets {
		packet := &packets[i]
		if packet.Lost {
			continue
		}
		arrived, earliest, size := packet.Arrived.Seconds(), packet.Sent.Seconds()+delay, float64(packet.Size)
		service := max(0, arrived-max(l.lastArrival, earliest))
		r.gap = max(r.gap, service)
		if earliest > l.lastArrival {
			foreign = max(foreign, min(service, 2*longestService))
			service *= idleShare
		} else {
			r.packed.add(1, meter{size, min(service, longestService) + leastService})
		}
		r.served.add(1, meter{size, min(service, longestService) + leastService})
		r.newest, l.lastArrival = arrived-earliest, arrived
		r.least, r.most, r.mean = min(r.least, r.newest), max(r.most, r.newest), r.mean+r.newest/float64(count)
		if r.newest > l.tail {
			r.inTail += 1 / float64(count)
		}
	}
	r.delivered = meter{r.served.bytes, max(l.lastArrival-began, leastService)}
	if !l.heard {
		r.delivered.time = l.feedbackInterval
	}
	return r, foreign
}
